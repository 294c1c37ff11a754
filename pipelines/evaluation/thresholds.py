"""A threshold whose precision holds on new pairs, and not only on those that chose it."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.stats import beta

# One-sided. Trying many thresholds, and a model that differs a little from those that were scored,
# both use up some of it.
CONFIDENCE = 0.98


def threshold_with(
    precision: float, scores: NDArray[np.float64], labels: NDArray[np.int64]
) -> float | None:
    """The lowest at which Clopper and Pearson's lower bound reaches `precision`, if any does.

    >>> threshold_with(0.9, np.linspace(1, 0, 101), np.arange(101) < 60)
    0.4
    """
    order = np.argsort(-scores, kind="stable")
    ranked, right = scores[order], np.cumsum(labels[order])
    wrong = np.arange(len(right)) + 1 - right
    bounds = np.nan_to_num(beta.ppf(1 - CONFIDENCE, right, wrong + 1))
    # A threshold takes all of a tie, or none of it.
    fits = np.flatnonzero((bounds >= precision) & (np.diff(ranked, append=-1) != 0))
    return round(float(ranked[fits[-1]]), 9) if len(fits) else None


def duplicates_needed(precision: float) -> int:
    """For the bound to reach `precision` with no mistake at all.

    >>> duplicates_needed(0.9), duplicates_needed(0.99)
    (38, 390)
    """
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(precision))
