"""What users stored with any released format still opens, and gives the scores that it gave."""

from pathlib import Path

import numpy as np
import pytest

from pipelines.artifacts import load_model
from pipelines.records import FORMAT_VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures"
RUNS = sorted(FIXTURES.glob("format*/*"))


def test_each_format_has_fixtures():
    expected = {f"format{version}" for version in range(1, FORMAT_VERSION + 1)}
    assert {folder.parent.name for folder in RUNS} == expected


@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_stored_model_gives_its_stored_scores(folder):
    if folder.name.startswith(("bte", "deep", "ensemble")):
        pytest.importorskip("torch")
    model, run = load_model(str(folder))
    expected = run.predictions["probability"]
    assert np.ptp(expected) > 1e-3
    np.testing.assert_allclose(model.predict_proba(run.test_pairs()[0])[:, 1], expected, atol=1e-5)


def test_stored_runs_are_compared_and_reported(askonce):
    assert len(askonce("compare", FIXTURES, "--format", "csv").stdout.splitlines()) == 1 + len(RUNS)
    askonce("report", FIXTURES, "-o", "report.html")
    assert Path("report.html").read_text().count("<caption>") == len(RUNS)
