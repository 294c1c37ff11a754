"""Features 16 and 17: Word Mover's Distance."""

import os
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import cdist

from askonce.features.base import ratio

NAMES = ("wmd", "norm_wmd")

_MAX_ITERATIONS = 1_000_000


def word_movers_distances(
    first: sparse.csr_matrix, second: sparse.csr_matrix, vectors: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The distance between each two rows of word counts, on raw and on unit-length vectors.

    A text with no known word counts as one word at the origin, where gensim gives infinity.
    """
    solve = _transport_solver()
    lengths = np.linalg.norm(vectors, axis=1)
    spaces = (vectors, ratio(vectors, lengths[:, np.newaxis]))
    first_size, second_size = (np.asarray(bags.sum(axis=1)) for bags in (first, second))

    # Under a metric cost, the weight that both texts put on a word stays where it is, so only
    # the surplus moves. It is scaled to whole numbers, in which equal weights cancel exactly.
    surplus = first.multiply(second_size).tocsr() - second.multiply(first_size).tocsr()
    sources, sinks = surplus.multiply(surplus > 0), -surplus.multiply(surplus < 0)
    totals = np.zeros((first.shape[0], len(spaces)))
    spans = zip(pairwise(sources.indptr.tolist()), pairwise(sinks.indptr.tolist()), strict=True)
    for row, ((start, end), (sink_start, sink_end)) in enumerate(spans):
        if start == end:
            continue
        supply, demand = sources.data[start:end], sinks.data[sink_start:sink_end]
        here, there = sources.indices[start:end], sinks.indices[sink_start:sink_end]
        for column, space in enumerate(spaces):
            costs = cdist(space.take(here, axis=0), space.take(there, axis=0))
            totals[row, column] = solve(supply, demand, costs, _MAX_ITERATIONS, 1)[1]

    to_origin = ratio((first + second) @ np.c_[lengths, lengths > 0], first_size + second_size)
    both_sizes = first_size * second_size
    return np.where(both_sizes > 0, ratio(totals, both_sizes), to_origin)


def _transport_solver() -> Callable[..., Any]:
    """POT's network simplex itself: on a few words, `ot.emd2` spends 95% of its time around it."""
    # POT would otherwise import each of these frameworks that is installed.
    for backend in ("PYTORCH", "JAX", "CUPY", "TENSORFLOW"):
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{backend}", "1")
    from ot.lp.emd_wrap import emd_c

    return emd_c
