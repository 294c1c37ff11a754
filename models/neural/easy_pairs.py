"""Leave out of a batch most of the pairs that the network has learned, at no cost in bias.

A pair's gradient is in proportion to the network's error on it. So pairs are drawn by their
errors, and each one that is drawn also stands for those like it that were not.
"""

import numpy as np
from numpy.typing import NDArray

from askonce.models.neural.networks.batches import Rows

_ERROR_ALWAYS_DRAWN = 0.5
# An error may be an epoch old, and a pair that has since become hard must not outweigh its batch.
_LEAST_CHANCE = 0.1


def draw_by_error(
    errors: NDArray[np.float64], generator: np.random.Generator
) -> tuple[Rows, NDArray[np.float64]]:
    """The positions of the drawn pairs, and weights that make their mean stand for the batch's.

    `errors` has each pair's distance from its probability to its label.

    >>> drawn, weights = draw_by_error(np.array([0.9] + [0.0] * 20), np.random.default_rng(0))
    >>> drawn.tolist(), (weights / weights[0]).round().tolist()
    ([0, 4, 14], [1.0, 10.0, 10.0])
    """
    least = min(max(_LEAST_CHANCE, 2 / len(errors)), 1)
    # A diverged network's errors are not numbers, and it is for the next check to say so.
    chances = np.nan_to_num(errors / _ERROR_ALWAYS_DRAWN, nan=1).clip(least, 1)
    # Evenly spaced draws: their number hardly varies, and is never 0.
    marks = np.floor(generator.random() + chances.cumsum())
    drawn = np.flatnonzero(np.diff(marks, prepend=0))
    return drawn, len(drawn) / len(errors) / chances[drawn]
