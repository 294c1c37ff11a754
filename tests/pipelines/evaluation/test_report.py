import base64
import re
import shutil
from pathlib import Path

import pytest

HOSTILE = '<script>document.title="run"</script> <img src=x> $x^2$ ' + "long" * 60
TREE = ("run", "--model", "decision_tree_word_tfidf")


@pytest.fixture
def runs(askonce, write_rows, sample):
    rows = [[*pair, label] for pair, label in zip(sample.pairs[:60], sample.labels, strict=False)]
    test = write_rows([["q1", "q2", "label"], [HOSTILE, HOSTILE, 0], *rows], name="<b>test.csv")
    flags = ["--test", test, "--set", "n_estimators=10"]
    return askonce.json("run", "--model", "knn_word_tfidf,xgb_*_tfidf", *flags)


def test_damaged_runs_and_other_test_sets_are_named_and_left_out(askonce, runs):
    (other,) = askonce.json(*TREE)
    damaged = []
    for name in ("model.joblib", "run.json", "predictions.parquet", "swapped"):
        damaged.append(shutil.copytree(runs[0]["artifact"], f"artifacts/gbm_top20/cut-{name}"))
        if name == "swapped":
            shutil.copy(Path(other["artifact"], "predictions.parquet"), damaged[-1])
        else:
            Path(damaged[-1], name).write_bytes(Path(damaged[-1], name).read_bytes()[:200])
    result = askonce("report")
    head, _, body = Path(result.stdout.strip()).read_text().partition('<section id="results">')
    for folder in [*damaged, other["artifact"]]:
        assert Path(folder).name in head
        assert Path(folder).name in result.stderr
    assert "decision_tree_word_tfidf" not in body
    assert body.count("<caption>") == 3
    images = [base64.b64decode(image) for image in re.findall(r'base64,([^"]+)', body)]
    assert len(images) == 7
    assert not any(re.search(rb">[^<]*mathdefault", image) for image in images)

    askonce("report", "--test-set", other["test_set"], "-o", "other.html")
    assert Path("other.html").read_text().count("<caption>") == 1


def test_a_neural_run_has_a_learning_curve(askonce):
    pytest.importorskip("torch")
    askonce("run", "--model", "deep_arch1", "--set", "epochs=2", "--set", "width=4")
    assert '<section id="learning">' in Path(askonce("report").stdout.strip()).read_text()


def test_nothing_to_report(askonce):
    assert "No saved runs" in askonce.error("report")


def events_of(page, kind):
    events = []
    # Older Playwright refuses a built-in method as a listener.
    page.on(kind, lambda event: events.append(event))
    return events


def test_the_page_in_a_browser(askonce, runs):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    askonce("importance", "knn_word_tfidf")
    address = Path(askonce("report").stdout.strip()).resolve().as_uri()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for width in (1280, 375):
            page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
            requests, complaints = events_of(page, "request"), events_of(page, "console")
            page.goto(address)
            assert [at.url for at in requests if not at.url.startswith("data:")] == [address]
            assert complaints == []
            assert page.title() == "askonce report"
            assert HOSTILE in page.inner_text("#mistakes")
            assert page.locator("script, b").count() == 0
            assert page.locator("#mistakes mark").count() > 0
            assert page.locator("#results tbody tr").count() == len(runs) + 1
            assert page.locator("#importances img").count() == 3
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
