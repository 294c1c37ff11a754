"""Fit a classifier whose probabilities mean something, however few the pairs are."""

import string
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing  # Public, in spite of its name.
from sklearn.utils.validation import has_fit_parameter

from askonce.errors import ArgumentError
from askonce.features.text.pairs import Pairs
from askonce.models.classical.sizing import are_few, sized_to
from askonce.models.logistic import Logits, fit_platt, mean_log_loss

_FOLDS = 4
_SCORES_TO_CALIBRATE = 2000
_NEGATIVES_SHARE, _MOST_NEGATIVES = 0.1, 300
_JUNK = list(string.ascii_lowercase + string.digits + "/-.?")
_LEAST_PROBABILITY = 1e-3
# L2 penalties, counted in pairs, on a change of a weight and of the intercept.
_PENALTY, _INTERCEPT_PENALTY = 0.5, 1


@dataclass(frozen=True)
class Examples:
    """Pairs as an inner estimator sees them. Those after the first `count` are random negatives."""

    pairs: Pairs
    labels: NDArray[np.int64]
    weights: NDArray[np.float64] | None
    count: int

    def real(self) -> Self:
        return self[: self.count]

    @property
    def share(self) -> float:
        """Of duplicates, among the real pairs."""
        real = self.real()
        return float(np.average(real.labels, weights=real.weights))

    def __getitem__(self, rows: Any) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, pairs=self.pairs[rows], labels=self.labels[rows], weights=weights)

    def weights_for(self, estimator: Any) -> dict[str, Any]:
        """As arguments of its `fit`."""
        if self.weights is None:
            return {}
        name, last = estimator.steps[-1] if isinstance(estimator, Pipeline) else ("", estimator)
        if not has_fit_parameter(last, "sample_weight"):
            raise ArgumentError(f"A {type(last).__name__} takes no sample_weight.")
        return {f"{name}__sample_weight".removeprefix("__"): self.weights}


def with_random_negatives(examples: Examples) -> Examples:
    """Add non-duplicates: questions paired at random, or with a few random characters.

    People label pairs that look alike. From those alone, a model can't learn that sharing nothing
    counts against a pair.
    """
    if not are_few(examples.count):
        return examples
    generator, (first, second) = np.random.default_rng(0), examples.pairs[:, :2].T
    size = min(round(_NEGATIVES_SHARE * examples.count), _MOST_NEGATIVES)
    questions, others = generator.choice(first, size), generator.choice(second, size)
    # Even unrelated questions share some letters. To XGBoost a zero is a missing value, which it
    # places at random unless it has met one.
    lengths = generator.integers(1, 7, len(others[::3]))
    others[::3] = ["".join(generator.choice(_JUNK, length)) for length in lengths]
    drawn = zip(questions, others, strict=True)
    known = set(map(frozenset, examples.pairs[:, :2].tolist()))
    negatives = [
        sorted(pair, key=lambda text: (len(text), text))
        for pair in drawn
        if pair[0] != pair[1] and frozenset(pair) not in known
    ]
    # Their other columns, if the model reads any, are those of real non-duplicates.
    cells = generator.choice(examples.pairs[examples.labels == 0, 2:], len(negatives))
    added = np.hstack([np.array(negatives, dtype=object).reshape(-1, 2), cells])
    weights = examples.weights
    return Examples(
        np.vstack([examples.pairs, added]),
        np.r_[examples.labels, np.zeros(len(negatives), np.int64)],
        None if weights is None else np.r_[weights, np.full(len(negatives), weights.mean())],
        examples.count,
    )


def fit_classifier(
    steps: Pipeline, matrix: Any, examples: Examples, calibrate: bool, known: Logits | None
) -> tuple[Pipeline, tuple[float, ...] | None]:
    """A fitted clone of the steps after the features, and any `PairClassifier.line_`.

    `known` has the log odds of a model to go on from.
    """
    candidates, line = [clone(steps)], None
    if is_few := calibrate and are_few(examples.count):
        candidates += filter(None, [sized_to(examples.count, steps)])
    if (is_few or known is not None) and np.bincount(examples.real().labels).min() >= _FOLDS:
        # Whether it pays to learn single terms differs from one kind of questions to the next.
        tried = [(*_calibration(each, matrix, examples, known), each) for each in candidates]
        _, line, candidates[0] = min(tried, key=lambda each: each[0])
    elif known is not None:
        line = (0.5, 0.5, 0)
    best = candidates[0]
    return best.fit(matrix, examples.labels, **examples.weights_for(best)), line


def log_odds_of(probabilities: NDArray[np.float64]) -> Logits:
    """From one column or two. A tree's leaf can say 0 or 1."""
    duplicate = probabilities[:, 1] if probabilities.ndim == 2 else probabilities
    return logit(duplicate.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))


def _calibration(
    steps: Pipeline, matrix: Any, examples: Examples, known: Logits | None
) -> tuple[float, tuple[float, ...]]:
    """The log loss after Platt's scaling, and its line, from pairs that were held out in turn."""
    start = [1.0, 0] if known is None else [0.5, 0.5, 0]
    own = np.full(len(examples.labels), np.nan)
    for kept, held in StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(
        own, examples.labels
    ):
        if np.count_nonzero(~np.isnan(own)) < _SCORES_TO_CALIBRATE:
            part = examples[kept]
            fitted = clone(steps).fit(
                _safe_indexing(matrix, kept), part.labels, **part.weights_for(steps)
            )
            own[held] = log_odds_of(fitted.predict_proba(_safe_indexing(matrix, held)))
    # The random negatives are easy, and would make the model look better than it is.
    rows = np.flatnonzero(~np.isnan(own[: examples.count]))
    design = np.column_stack([own, *([] if known is None else [known]), np.ones(len(own))])[rows]
    weights = 1 if examples.weights is None else examples.weights[rows] / examples.weights.mean()
    penalties = np.r_[np.full(len(start) - 1, _PENALTY), _INTERCEPT_PENALTY]
    labels = examples.labels[rows]
    line = fit_platt(design, labels, start, penalties, row_weights=weights)
    return mean_log_loss(design @ line, labels), tuple(line.tolist())
