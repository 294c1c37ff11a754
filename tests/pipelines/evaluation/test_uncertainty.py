import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm

from askonce.pipelines.evaluation.uncertainty import (
    accuracy_interval,
    errors_put_right,
    paired_p_value,
)


@pytest.mark.parametrize(("right", "count"), [(0, 10), (81, 263), (20, 20)])
def test_the_interval_is_wilsons(right, count):
    z, share = norm.ppf(0.975), right / count
    centre = (share + z**2 / (2 * count)) / (1 + z**2 / count)
    half = z * np.sqrt(share * (1 - share) / count + z**2 / (4 * count**2)) / (1 + z**2 / count)
    expected = (centre - half, centre + half)
    assert accuracy_interval(np.arange(count) < right) == pytest.approx(expected, abs=1e-9)


def test_the_paired_test_counts_only_disagreements():
    first = np.repeat([True, True, False, False], [500, 21, 9, 70])
    second = np.repeat([True, False, True, False], [500, 21, 9, 70])
    assert paired_p_value(first, second) == pytest.approx(2 * binom.cdf(9, 30, 0.5))
    assert paired_p_value(first, first) == 1
    assert errors_put_right(first, second) == 9 / 79
    assert errors_put_right(first | True, second) is None


def test_rows_give_the_p_value_and_the_accuracy_on_seen_and_unseen_pairs(askonce, write_rows):
    rows = [
        ["q1", "q2", "label"],
        ["HOW DO I RESET MY PASSWORD", "HOW DO I RESET MY PASSWORD", 1],
        *([f"New {at}?", f"New {at}?", label] for at, label in enumerate([1, 0, 0])),
    ]
    (row,) = askonce.json("run", "--model", "knn_word_tfidf", "--test", write_rows(rows))
    assert (row["seen_share"], row["accuracy_seen"], row["accuracy_unseen"]) == (1 / 4, 1, 1 / 3)

    best, other = askonce.json("run", "--model", "*[ne]_word_tfidf", "--split", "disjoint")
    saved = [pd.read_parquet(f"{row['artifact']}/predictions.parquet") for row in (best, other)]
    correct = [((at["probability"] >= 0.5) == at["label"]).to_numpy() for at in saved]
    assert (best["p_vs_best"], other["p_vs_best"]) == (None, paired_p_value(*correct))
    assert (best["seen_share"], best["accuracy_seen"]) == (0, None)
