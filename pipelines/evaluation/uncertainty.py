"""How far an accuracy can be trusted, given the number of test pairs."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

Correct = NDArray[np.bool_]
"""For each test pair, whether a model got it right."""


def accuracy_interval(correct: Correct) -> tuple[float, float]:
    """Wilson's 95% interval.

    >>> np.round(accuracy_interval(np.arange(100) < 80), 4).tolist()
    [0.7112, 0.8666]
    """
    low, high = binomtest(int(correct.sum()), len(correct)).proportion_ci(method="wilson")
    return float(low), float(high)


def paired_p_value(first: Correct, second: Correct) -> float:
    """McNemar's exact test: only the pairs that just one of the models gets right count.

    >>> paired_p_value(np.array([True] * 6), np.array([False] * 5 + [True]))
    0.0625
    """
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    return float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def errors_put_right(first: Correct, second: Correct) -> float | None:
    """The share of the first model's errors that the second gets right."""
    return None if first.all() else float(second[~first].mean())


def difference_interval(first: Correct, second: Correct) -> tuple[float, float]:
    """Agresti and Min's 95% interval for the first accuracy less the second, on the same pairs.

    >>> np.round(difference_interval(np.arange(100) < 70, np.arange(100) < 80), 3).tolist()
    [-0.159, -0.037]
    """
    wins, losses = (first & ~second).sum() + 0.5, (second & ~first).sum() + 0.5
    count = len(first) + 2
    margin = 1.96 * np.sqrt(wins + losses - (wins - losses) ** 2 / count) / count
    return float((wins - losses) / count - margin), float((wins - losses) / count + margin)
