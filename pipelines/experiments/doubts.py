"""How likely each label is to be wrong, given a model's score of its pair and the other labels."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

from askonce.features.text.pairs import Pairs, distinct_texts
from askonce.models.logistic import Logits, fit_platt
from askonce.pipelines.datasets.contradictions import contradictions_among

# It only weighs the model's doubts against the contradictions, which are certain.
_EXPECTED_WRONG_SHARE = 0.05
_LEAST_PROBABILITY = 1e-6
_PENALTY, _LEAST_SLOPE = 3.0, 0.1
_DISAGREES = (
    "labelled different, but scored as a duplicate",
    "labelled a duplicate, but scored as different",
)
_UNUSUAL = "unusual beside the labels of its questions' other pairs"


def doubts_and_reasons(
    pairs: Pairs, labels: NDArray[np.int64], scores: NDArray[np.float64], numbers: NDArray[np.intp]
) -> tuple[NDArray[np.float64], list[str]]:
    """The probability that each label is wrong, and the reason to look at it, if any.

    `scores` are out of fold, and `numbers` are what a reason calls the rows.
    """
    by_model = logit(scores.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    others = _other_labels(pairs, labels)
    against = np.where(labels == 1, -1, 1) * _in_context(by_model, others, labels)
    doubts = expit(against + logit(_EXPECTED_WRONG_SHARE))
    conflicts: dict[int, tuple[float, list[int]]] = {}
    for rows in contradictions_among(pairs, labels):
        # One of these labels must be wrong, and the model says which is the likeliest.
        for row, blame in zip(rows, softmax(against[rows]).tolist(), strict=True):
            conflicts[row] = max(conflicts.get(row, (0, [])), (blame, rows))
    for row, (blame, _) in conflicts.items():
        doubts[row] += (1 - doubts[row]) * blame
    reasons = []
    for row, label in enumerate(labels):
        parts = [_DISAGREES[label]] if abs(label - scores[row]) > 0.5 else []
        if row in conflicts:
            named = [str(numbers[at]) for at in sorted(conflicts[row][1]) if at != row]
            parts.append(f"contradicts row{'s' * (len(named) > 1)} {', '.join(named)}")
        is_unusual = against[row] > 0 and others[row].any()
        reasons.append("; ".join(parts) or (_UNUSUAL if is_unusual else ""))
    return doubts, reasons


def _other_labels(pairs: Pairs, labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """How often each pair's questions are in other pairs that are different, and duplicates.

    >>> pairs = np.array([("a", "b"), ("a", "c"), ("d", "a"), ("e", "e")], dtype=object)
    >>> _other_labels(pairs, np.array([1, 0, 0, 1])).tolist()
    [[2.0, 0.0], [1.0, 1.0], [1.0, 1.0], [0.0, 0.0]]
    """
    texts, ends = distinct_texts(pairs)
    own = np.eye(2)[labels]
    counts = np.zeros((len(texts), 2))
    np.add.at(counts, ends, own[:, np.newaxis])
    times_counted = np.where(ends[:, :1] == ends[:, 1:], 4, 2)
    return counts[ends].sum(axis=1) - times_counted * own


def _in_context(log_odds: Logits, others: NDArray[np.float64], labels: NDArray[np.int64]) -> Logits:
    """The log odds, corrected by what those counts say of a label in this table.

    That must be learned. On a forum, a question with duplicates tends to have more. Where each
    question was given one match and one look-alike, a second match is suspect.
    """
    design = np.column_stack([log_odds, np.log1p(others), np.ones(len(labels))])
    start, penalties = [1, 0, 0, 0], np.full(4, _PENALTY)
    return design @ fit_platt(design, labels, start, penalties, least_slope=_LEAST_SLOPE)
