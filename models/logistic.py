"""Logistic regression that shrinks towards given weights.

scikit-learn's shrinks towards zero, and has no offsets, bounds or label noise. So the loss is
written here, and SciPy minimises it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from askonce.features.network import Floats

Logits = NDArray[np.float64]
Bounds = Sequence[tuple[float | None, float | None]] | None

UNCALIBRATED = (1.0, 0.0)

_LEAST_SLOPE = 0.01
_LEAST_SPREAD = 0.1


@dataclass(frozen=True)
class Labels:
    """The log odds are `margin + design @ weights`. A share `noise` of the labels is wrong."""

    design: Floats
    margin: Floats
    labels: NDArray[np.number] | NDArray[np.bool_]
    noise: float = 0
    row_weights: Floats | float = 1

    def loss_and_gradient(self, weights: Floats) -> tuple[float, Floats]:
        """The negative log likelihood, in logarithms throughout, so that it can't overflow."""
        signs = np.where(self.labels, 1, -1)
        logits = signs * (self.margin + self.design @ weights)
        by_model = np.log1p(-2 * self.noise) + log_expit(logits)
        likelihoods = np.logaddexp(by_model, np.log(self.noise)) if self.noise else by_model
        slopes = self.row_weights * signs * expit(-logits) * np.exp(by_model - likelihoods)
        return -float(np.sum(self.row_weights * likelihoods)), -self.design.T @ slopes

    def information(self, weights: Floats) -> Floats:
        """Fisher's information. It needs some `noise`."""
        true = expit(self.margin + self.design @ weights)
        observed = self.noise + (1 - 2 * self.noise) * true
        slopes, variances = (1 - 2 * self.noise) * true * (1 - true), observed * (1 - observed)
        return (self.design.T * self.row_weights * slopes**2 / variances) @ self.design


def fit_ridge(
    loss_and_gradient: Callable[[Floats], tuple[float, Floats]],
    penalties: Floats,
    bounds: Bounds = None,
) -> tuple[NDArray[np.float64], float]:
    """The weights at which the loss plus `penalties @ weights**2` is least, and that least sum."""

    def penalised(weights: Floats) -> tuple[float, Floats]:
        loss, gradient = loss_and_gradient(weights)
        return float(loss + penalties @ weights**2), gradient + 2 * penalties * weights

    best = minimize(penalised, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", bounds=bounds)
    return best.x, best.fun


def best_change(
    margin: Logits,
    design: NDArray[np.float64],
    labels: NDArray[np.int64],
    penalties: NDArray[np.float64],
    bounds: Bounds = None,
    row_weights: NDArray[np.float64] | float = 1,
) -> NDArray[np.float64]:
    """The weights of `design` that correct `margin` best, under a ridge penalty on each."""
    evidence = Labels(design, margin, labels, row_weights=row_weights)
    return fit_ridge(evidence.loss_and_gradient, penalties, bounds)[0]


def fit_towards(
    columns: NDArray[np.float64],
    labels: NDArray[np.int64],
    start: Sequence[float],
    penalty: float,
    sample_weight: NDArray[np.float64] | None = None,
) -> NDArray[np.float64]:
    """Weights and, last, the intercept. The scale and the intercept of `start` move freely.

    >>> columns, labels = np.array([[0.0, 1], [1, 1], [1, 0], [0, 0]]), np.array([0, 1, 1, 0])
    >>> weak, strong = (fit_towards(columns, labels, [0, 1, 0], each) for each in (0.01, 100))
    >>> bool(weak[0] > 5), bool(strong[0] < 0.1)
    (True, True)
    """
    weights, intercept = np.array(start[:-1]), start[-1]
    margin = columns @ weights + intercept
    centre, spread = columns.mean(axis=0), np.maximum(columns.std(axis=0), _LEAST_SPREAD)
    design = np.column_stack([(columns - centre) / spread, margin, np.ones(len(margin))])
    # A slight penalty on the last two keeps them finite where a line separates the classes.
    penalties = np.array([*[penalty] * len(weights), 0.5, 0.05])
    counts = 1 if sample_weight is None else sample_weight
    *steps, stretch, shift = best_change(margin, design, labels, penalties, None, counts)
    moved = np.array(steps) / spread
    return np.append(
        (1 + stretch) * weights + moved, (1 + stretch) * intercept + shift - moved @ centre
    )


def fit_platt(
    design: NDArray[np.float64],
    labels: NDArray[np.int64],
    start: Sequence[float],
    penalties: NDArray[np.float64],
    *,
    least_slope: float = _LEAST_SLOPE,
    row_weights: NDArray[np.float64] | float = 1,
) -> NDArray[np.float64]:
    """Weights near `start`. A column that starts with one is a score, and is never turned round.

    >>> design, labels = np.array([[2.0, 1], [-2, 1]] * 50), np.array([0, 1] * 50)
    >>> fit_platt(design, labels, [1, 0], np.ones(2)).round(2).tolist()[0]
    0.01
    """
    bounds = [(least_slope - weight if weight else None, None) for weight in start]
    margin = design @ np.array(start)
    return np.add(start, best_change(margin, design, labels, penalties, bounds, row_weights))


def fit_calibration(logits: Logits, labels: NDArray[np.int64]) -> tuple[float, float]:
    """Platt scaling: the slope and offset with the least log loss. Few pairs move them little."""
    design = np.column_stack([logits, np.ones(len(logits))])
    slope, offset = fit_platt(design, labels, UNCALIBRATED, np.ones(2)).tolist()
    return slope, offset


def mean_log_loss(logits: Logits, labels: NDArray[np.int64]) -> float:
    """Log loss straight from logits, which can't overflow."""
    return float(np.mean(np.logaddexp(0, logits) - labels * logits))
