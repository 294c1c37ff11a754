"""The neighbours of many texts at once.

FAISS reads its lists a query at a time. Here all the queries of a list meet it in one matrix
product, which is several times quicker.
"""

import numpy as np

from askonce.features.collection import search
from askonce.features.collection.search import Nearest, VectorSearch, import_faiss
from askonce.features.encoders.base import Vectors
from askonce.features.progress import chunks

_TEXTS_A_LIST = 200
_LISTS_PROBED, _LISTS_PROBED_IN_HASTE = 32, 8
_TRAINING_TEXTS_A_LIST = 40
_TRAINING_ROUNDS = 5
_CHUNK_QUERIES = 200_000


def nearest_among(vectors: Vectors, queries: Vectors, k: int, in_haste: bool = False) -> Nearest:
    """Each query's `k` nearest of `vectors`. Among many, a few of the true nearest are missed."""
    if len(vectors) <= search.EXACT_UP_TO:
        return VectorSearch.of(vectors).nearest(queries, k)
    faiss, centres = import_faiss(), _centres(vectors)
    probed = min(_LISTS_PROBED_IN_HASTE if in_haste else _LISTS_PROBED, len(centres))
    lists_of = faiss.knn(queries, centres, probed, faiss.METRIC_INNER_PRODUCT)[1]
    homes = (
        lists_of
        if queries is vectors
        else faiss.knn(vectors, centres, 1, faiss.METRIC_INNER_PRODUCT)[1]
    )
    members, found = _by_list(homes[:, :1], len(centres)), Nearest.nobody(len(queries), k)
    for rows in chunks("Searching", len(queries), _CHUNK_QUERIES):
        best = faiss.ResultHeap(len(lists_of[rows]), k, keep_max=True)
        for inside, asking in zip(members, _by_list(lists_of[rows], len(centres)), strict=True):
            if len(inside) and len(asking):
                best.add_result_subset(asking, queries[rows][asking] @ vectors[inside].T, inside)
        best.finalize()
        found.positions[rows], found.cosines[rows] = best.I, best.D.clip(min=0)
    return found


def _centres(vectors: Vectors) -> Vectors:
    """Lists grow with the root of the collection, or finding a text's list would cost the most."""
    count = min(len(vectors) // _TEXTS_A_LIST, int(2.5 * len(vectors) ** 0.5)) + 1
    means = import_faiss().Kmeans(
        vectors.shape[1],
        count,
        niter=_TRAINING_ROUNDS,
        spherical=True,
        min_points_per_centroid=1,
        max_points_per_centroid=_TRAINING_TEXTS_A_LIST,
    )
    means.train(vectors)
    return means.centroids


def _by_list(lists_of: np.ndarray, count: int) -> list[np.ndarray]:
    """For each list, the rows that name it."""
    named = lists_of.ravel()
    rows = np.argsort(named, kind="stable") // lists_of.shape[1]
    return np.split(rows, np.bincount(named, minlength=count).cumsum()[:-1])
