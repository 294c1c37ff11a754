"""A query's candidates in an index, and what their neighbours say about them."""

from collections.abc import Sequence

import numpy as np

from askonce.features.collection.search import NOBODY, Mask, Nearest, blend
from askonce.features.collection.signals import Neighbourhoods
from askonce.features.collection.summary import NEIGHBOURS, word_parts_of
from askonce.features.encoders.base import Vectors
from askonce.pipelines.search.index.snapshot import Snapshot
from askonce.pipelines.search.index.store import Store

# Stored texts are numbered from 1.
_QUERY = 0
_NEARBY = 64


def around(
    snapshot: Snapshot,
    store: Store,
    text: str,
    vector: Vectors,
    copy: int | None,
    count: int,
    among: Sequence[Mask] | None,
) -> tuple[list[int], Neighbourhoods]:
    """A text's `count` candidates, and their neighbourhoods after its own, as if it were stored.

    `copy` is the number of the text's exact copy in the index, which then stands for it.
    `among` limits the candidates, but not their neighbours, on which probabilities depend.
    """
    own, search, word_part = copy or _QUERY, snapshot.search, snapshot.summary.word_part
    parts = word_parts_of(vector, word_part)
    terms = search.terms([text], parts, copy is None)
    found = search.nearest(vector, terms, parts, count + 1, among)
    candidates = sorted(set(found.positions.ravel().tolist()) - {NOBODY, own})
    texts, vectors = store.texts(candidates)
    texts, vectors = [text, *texts], np.vstack([vector, vectors])

    parts, numbers = word_parts_of(vectors, word_part), np.c_[[own, *candidates]]
    terms = search.terms(texts, parts, copy is None)
    around = search.nearest(vectors, terms, parts, NEIGHBOURS + 1)
    if copy is None:
        cosines = (vectors @ vector.T).clip(min=0)
        if terms is not None:
            cosines = blend(cosines, (terms @ terms[0].T).toarray(), parts[:, np.newaxis])
        around = Nearest(
            np.hstack([around.positions, np.full(numbers.shape, _QUERY)]),
            np.hstack([around.cosines, cosines.astype(np.float32)]),
        )
    around = around.best(NEIGHBOURS, around.positions == numbers)
    further = sorted(set(around.positions.ravel().tolist()) - {NOBODY, own, *candidates})
    places = {number: at for at, number in enumerate([own, *candidates, *further])}
    positions = [[places.get(at, NOBODY) for at in row] for row in around.positions.tolist()]
    neighbours = Nearest(np.array(positions), around.cosines)
    vectors = np.vstack([vectors, store.texts(further)[1]])
    return candidates, Neighbourhoods.of(texts, vectors, neighbours, terms, snapshot.summary)


def roughly_around(
    snapshot: Snapshot,
    store: Store,
    text: str,
    vector: Vectors,
    copy: int | None,
    count: int,
    among: Sequence[Mask] | None,
) -> tuple[list[int], Neighbourhoods]:
    """The same with one search: a candidate's neighbours are sought only among the text's own."""
    parts = word_parts_of(vector, snapshot.summary.word_part)
    if parts.any():
        return around(snapshot, store, text, vector, copy, count, among)

    nearby, of_nearby = snapshot.search.nearby(vector, max(count + 1, _NEARBY))
    found = nearby
    if among or len(nearby) <= count:
        found = snapshot.search.nearest(vector, None, parts, count + 1, among).positions[0]
    candidates = sorted([at for at in found.tolist() if at not in (NOBODY, copy)][:count])
    texts, vectors = store.texts(candidates)
    further = of_nearby[~np.isin(nearby, [copy or _QUERY, *candidates])]
    texts, vectors = [text, *texts], np.vstack([vector, vectors, further])

    everyone = Nearest.nobody(len(texts), max(len(vectors), NEIGHBOURS))
    everyone.positions[:, : len(vectors)] = np.arange(len(vectors))
    everyone.cosines[:, : len(vectors)] = (vectors[: len(texts)] @ vectors.T).clip(min=0)
    neighbours = everyone.best(NEIGHBOURS, everyone.positions == np.c_[: len(texts)])
    return candidates, Neighbourhoods.of(texts, vectors, neighbours, None, snapshot.summary)
