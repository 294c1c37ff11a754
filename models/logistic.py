"""Logistic regression that shrinks towards given weights, where scikit-learn's shrinks to zero."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

Logits = NDArray[np.float64]

UNCALIBRATED = (1.0, 0.0)

_LEAST_SLOPE = 0.01
_LEAST_SPREAD = 0.1


def fit_towards(
    columns: NDArray[np.float64],
    labels: NDArray[np.int64],
    start: Sequence[float],
    pull: float,
    sample_weight: NDArray[np.float64] | None = None,
) -> NDArray[np.float64]:
    """Weights and, last, the intercept. The scale and the intercept of `start` move freely.

    >>> columns, labels = np.array([[0.0, 1], [1, 1], [1, 0], [0, 0]]), np.array([0, 1, 1, 0])
    >>> weak, strong = (fit_towards(columns, labels, [0, 1, 0], pull) for pull in (0.01, 100))
    >>> bool(weak[0] > 5), bool(strong[0] < 0.1)
    (True, True)
    """
    weights, intercept = np.array(start[:-1]), start[-1]
    margin = columns @ weights + intercept
    centre, spread = columns.mean(axis=0), np.maximum(columns.std(axis=0), _LEAST_SPREAD)
    design = np.column_stack([(columns - centre) / spread, margin, np.ones(len(margin))])
    # A slight pull on the last two keeps them finite where a line separates the classes.
    pulls = np.array([*[pull] * len(weights), 0.5, 0.05])
    counts = 1 if sample_weight is None else sample_weight
    *steps, stretch, shift = best_change(margin, design, labels, pulls, None, counts)
    moved = np.array(steps) / spread
    return np.append(
        (1 + stretch) * weights + moved, (1 + stretch) * intercept + shift - moved @ centre
    )


def fit_calibration(logits: Logits, labels: NDArray[np.int64]) -> tuple[float, float]:
    """Platt scaling: the slope and offset with the least log loss. Few pairs move them little."""
    design = np.column_stack([logits, np.ones(len(logits))])
    bounds = [(_LEAST_SLOPE - 1, None), (None, None)]
    stretch, offset = best_change(logits, design, labels, np.ones(2), bounds)
    return float(1 + stretch), float(offset)


def mean_log_loss(logits: Logits, labels: NDArray[np.int64]) -> float:
    """Log loss straight from logits, which can't overflow."""
    return float(np.mean(_log_losses(logits, labels)))


def best_change(
    margin: Logits,
    design: NDArray[np.float64],
    labels: NDArray[np.int64],
    pulls: NDArray[np.float64],
    bounds: Sequence[tuple[float | None, float | None]] | None = None,
    row_weights: NDArray[np.float64] | float = 1,
) -> NDArray[np.float64]:
    """The weights of `design` that correct `margin` best, under a ridge penalty on each."""

    def loss_and_gradient(change: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = margin + design @ change
        loss = float(np.sum(row_weights * _log_losses(logits, labels)) + pulls @ change**2)
        return loss, design.T @ (row_weights * (expit(logits) - labels)) + 2 * pulls * change

    start = np.zeros(len(pulls))
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x


def _log_losses(logits: Logits, labels: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.logaddexp(0, logits) - labels * logits
