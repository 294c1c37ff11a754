import csv
import json
import shutil
from functools import wraps
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from askonce import make_model
from askonce.features.encoders.sentence_encoder import SentenceEncoder
from askonce.models.registry import REGISTRY
from askonce.models.registry.ours import fusion_key
from askonce.pipelines.cli import app
from askonce.pipelines.datasets import sources
from askonce.pipelines.datasets.pairs import read_labelled_pairs
from askonce.pipelines.io.tables.options import ReadOptions
from benchmarks.toys import (
    DEBERTA_V3,
    TINY,
    colour_task,
    save_random_encoder,
    save_random_sentence_encoder,
)

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def tiny_sentence_encoder(tmp_path_factory, sample):
    folder = tmp_path_factory.mktemp("encoders") / "tiny-onnx"
    return save_random_sentence_encoder(folder, [*sample.pairs.flat, *colour_task(200)[0].flat])


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return REAL_DATA


@pytest.fixture(scope="session")
def sample():
    return read_labelled_pairs(str(sources.SAMPLE), ReadOptions())


class Askonce:
    """The command, run in this process."""

    def __call__(self, *arguments, code=0, stdin=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def error(self, *arguments):
        """The one message of a refused command."""
        lines = self(*arguments, code=2).stderr.splitlines()
        (message,) = [line for line in lines if line.startswith("Error: ")]
        assert message == lines[-1]
        return message


@pytest.fixture
def askonce(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Askonce()


@pytest.fixture(scope="session")
def saved_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("artifacts")
    (row,) = Askonce().json("run", "--data", "sample", "--set", "n_estimators=20", "--out", out)
    return Path(row["artifact"])


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, sample):
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("encoders") / "tiny-bert"
    return save_random_encoder(folder, [*sample.pairs.flat, *colour_task(200)[0].flat], **TINY)


@pytest.fixture(scope="session")
def tiny_deberta(tmp_path_factory):
    """Built as v3 is. Its distances share buckets from 16 tokens on."""
    pytest.importorskip("torch")
    # Weights large enough for the positions to show in the scores.
    v3 = DEBERTA_V3 | {"position_buckets": 32, "initializer_range": 0.2}
    folder = tmp_path_factory.mktemp("encoders") / "tiny-deberta"
    return save_random_encoder(folder, colour_task(200)[0].flat, "deberta-v2", **TINY, **v3)


@pytest.fixture(scope="session")
def quick_model(request):
    """Make any model of the registry, with settings that train it in a moment."""

    def make(name, recipe="default", **settings):
        quick = {"n_estimators": 10, "epochs": 1, "width": 8, "device": "cpu"}
        if name.startswith(("bte", "ensemble", "tuned")):
            quick["encoder"] = request.getfixturevalue("tiny_encoder")
        elif name.startswith("deep"):
            pytest.importorskip("torch")
        if name in ("fusion", "ensemble"):
            quick[fusion_key(name, "encoder")] = request.getfixturevalue("tiny_sentence_encoder")
            quick[fusion_key(name, "n_estimators")] = 10
            quick[fusion_key(name, "judge_up_to")] = 0
        known = REGISTRY[name].defaults(recipe)
        quick = {key: quick[key] for key in quick if key in known}
        return make_model(name, jobs=1, recipe=recipe, **quick | settings)

    return make


@pytest.fixture
def write_rows(tmp_path):
    def write(rows, name="pairs.csv", encoding="utf-8", **dialect):
        with (tmp_path / name).open("w", encoding=encoding, newline="") as file:
            csv.writer(file, **dialect).writerows(rows)
        return str(tmp_path / name)

    return write


@pytest.fixture
def network_runs(monkeypatch, tmp_path):
    """The token sequences that go through a sentence encoder, starting from an empty cache."""
    monkeypatch.setenv("ASKONCE_CACHE", str(tmp_path / "cache"))
    seen, run = [], SentenceEncoder._run_all

    @wraps(run)
    def recording(self, sequences, **how):
        seen.extend(sequences)
        return run(self, sequences, **how)

    monkeypatch.setattr(SentenceEncoder, "_run_all", recording)
    return seen


@pytest.fixture(scope="module")
def chromium():
    # The shell has the same engine, and builds no browser window around each page.
    path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not path:
        pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(chromium):
    """A fresh browser profile, whose page must raise no error and open no dialog."""
    with chromium.new_context() as context:
        page, complaints = context.new_page(), []
        page.set_default_timeout(60_000)
        for event in ("pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.on("console", lambda at: "Security Policy" in at.text and complaints.append(at.text))
        yield page
        assert complaints == []
