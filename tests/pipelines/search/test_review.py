import re
import shutil
from pathlib import Path

import pytest

HOSTILE = '=How do I "close" a </script><img src=x onerror=alert(1)> tag'


@pytest.fixture
def page(askonce, write_rows, questions):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    texts = [*[HOSTILE] * 30, f"{HOSTILE} properly", *questions]
    write_rows([["question"], *zip(texts)], "export.csv")
    askonce("find", "export.csv", "-o", "groups.html")
    address = Path("groups.html").resolve().as_uri()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.goto(address)
        yield page
        assert (requests, complaints) == ([address], [])


def test_the_page_shows_text_as_text_and_its_slider_agrees_with_the_command(askonce, page):
    first = page.locator(".group").first
    assert first.locator(".kept .text").inner_text() == HOSTILE
    assert page.locator("img").count() == 0
    first.get_by_text("More rows (5 left)").click()
    assert first.locator("mark").all_inner_texts() == ["properly"]
    sizes = [int(text.split()[0]) for text in page.locator(".group h2").all_inner_texts()]
    assert sizes == sorted(sizes, reverse=True)
    assert (sizes[0], len(sizes)) == (31, 40)
    for threshold in ("0.2", "0.9"):
        page.locator("#threshold").fill(threshold)
        said = askonce("find", "export.csv", "--threshold", threshold).stderr
        assert page.inner_text("#summary").removesuffix(".") in said
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_ticks_save_as_labels_that_find_obeys(askonce, page):
    groups = page.locator(".group")
    groups.first.locator(".same").first.check()
    groups.first.locator(".different").first.check()
    groups.nth(30).locator(".different").check()
    groups.nth(31).locator(".all").click()
    page.locator("#threshold").fill("0.45")
    assert groups.first.locator("input:checked").get_attribute("class") == "different"
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as("labels.csv")
    assert "\"'=How do I" in Path("labels.csv").read_text()
    before, after = (
        askonce("find", "export.csv", *flags) for flags in ([], ["--labels=labels.csv"])
    )
    counts = [int(re.search(r"(\d+) of \d+ rows", at.stderr)[1]) for at in (before, after)]
    assert counts[1] == counts[0] - 2
    assert after.stdout.count("labelled as duplicates") == 1
    assert "ignored" not in after.stderr
