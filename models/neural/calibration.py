"""Platt scaling: balanced sampling shifts a network's logits, and training sharpens them."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Logits = NDArray[np.float64]

UNCALIBRATED = (1.0, 0.0)


def fit_calibration(logits: Logits, labels: NDArray[np.int64]) -> tuple[float, float]:
    """The slope and offset with the least log loss. Few pairs move them only a little."""

    def loss(line: NDArray[np.float64]) -> float:
        pull_to_identity = np.sum((line - UNCALIBRATED) ** 2) / len(labels)
        return mean_log_loss(line[0] * logits + line[1], labels) + pull_to_identity

    slope, offset = minimize(loss, UNCALIBRATED, bounds=[(0.01, None), (None, None)]).x
    return float(slope), float(offset)


def mean_log_loss(logits: Logits, labels: NDArray[np.int64]) -> float:
    """Log loss straight from logits, which can't overflow."""
    return float(np.mean(np.logaddexp(0, logits) - labels * logits))
