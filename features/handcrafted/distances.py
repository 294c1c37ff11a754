"""Features 18 to 28: distances between two sentence vectors, and the shape of each."""

import numpy as np
from numpy.typing import NDArray

from askonce.features.base import ratio

NAMES = (
    "cosine_distance",
    "minkowski_distance",
    "cityblock_distance",
    "euclidean_distance",
    "jaccard_distance",
    "canberra_distance",
    "braycurtis_distance",
    "skew_q1vec",
    "skew_q2vec",
    "kur_q1vec",
    "kur_q2vec",
)

Matrix = NDArray[np.float64]


def sentence_distances(first_sum: Matrix, second_sum: Matrix, jaccard: Matrix) -> Matrix:
    """The columns of `NAMES`, from each question's sum of word vectors.

    A sum of no words is the zero vector: its cosine distance is 1, and its moments are 0.
    """
    u, v = (
        ratio(total, np.linalg.norm(total, axis=1, keepdims=True))
        for total in (first_sum, second_sum)
    )
    gap = np.abs(u - v)
    squared_gap = gap * gap
    cityblock = gap.sum(axis=1)
    (u_skew, u_kurtosis), (v_skew, v_kurtosis) = _moments(u), _moments(v)
    return np.column_stack(
        [
            np.clip(1 - np.vecdot(u, v), 0, 2),
            np.cbrt(np.vecdot(squared_gap, gap)),
            cityblock,
            np.sqrt(squared_gap.sum(axis=1)),
            jaccard,
            ratio(gap, np.abs(u) + np.abs(v)).sum(axis=1),
            ratio(cityblock, np.abs(u + v).sum(axis=1)),
            u_skew,
            v_skew,
            u_kurtosis,
            v_kurtosis,
        ]
    )


def jaccard_distance(first: list[str], second: list[str]) -> float:
    """The share of the two questions' distinct words that only one of them has.

    >>> jaccard_distance(["learn", "python"], ["learn", "rust", "fast"])
    0.75
    """
    first_set = set(first)
    return len(first_set.symmetric_difference(second)) / max(len(first_set.union(second)), 1)


def _moments(vectors: Matrix) -> tuple[Matrix, Matrix]:
    """Each row's skewness and excess kurtosis; SciPy's warn and give NaN on a constant row."""
    centred = vectors - vectors.mean(axis=1, keepdims=True)
    squared = centred * centred
    variance = squared.mean(axis=1)
    width = vectors.shape[1]
    skew = ratio(np.vecdot(squared, centred) / width, variance**1.5)
    kurtosis = ratio(np.vecdot(squared, squared) / width - 3 * variance**2, variance**2)
    return skew, kurtosis
