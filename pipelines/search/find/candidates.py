"""The pairs of a collection that are worth scoring: never all of them."""

import heapq
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.bulk_search import nearest_among
from askonce.features.collection.search import NOBODY, Mask, Nearest, Positions, TermSearch
from askonce.features.collection.signals import Neighbourhoods
from askonce.features.collection.summary import (
    NEIGHBOURS,
    SAMPLE_SIZE,
    Summary,
    word_part_in,
    word_parts_of,
)
from askonce.features.collection.terms import count_terms, frequencies_in, weigh_terms
from askonce.features.encoders.base import Vectors
from askonce.features.text.cleaning import copy_key, key_hash

_CANDIDATES_IN_HASTE = 5


def neighbourhoods_of(
    texts: Sequence[str], vectors: Vectors, in_haste: bool = False
) -> Neighbourhoods:
    """For a collection's distinct texts, and their vectors from `encode_texts`."""
    sample = heapq.nsmallest(
        SAMPLE_SIZE, range(len(texts)), lambda at: key_hash(copy_key(texts[at]))
    )
    word_part, terms = word_part_in([texts[at] for at in sample]), None
    found = nearest_among(vectors, vectors, NEIGHBOURS + 1, in_haste)
    if (parts := word_parts_of(vectors, word_part)).any():
        terms = weigh_terms(counts := count_terms(texts), frequencies_in(counts), len(texts))
        asking = np.flatnonzero(parts)
        by_terms = TermSearch(terms.T.tocsr()).nearest(terms[asking], NEIGHBOURS + 1)
        by_vector = Nearest(found.positions[asking], found.cosines[asking])
        both = by_vector.with_terms(by_terms, parts[asking])
        both = both.best(NEIGHBOURS + 1, both.positions == asking[:, np.newaxis])
        found.positions[asking], found.cosines[asking] = both
    neighbours = found.best(NEIGHBOURS, found.positions == np.arange(len(texts))[:, np.newaxis])
    summary = Summary.of(len(texts), word_part, vectors[sample], neighbours.cosines[sample])
    return Neighbourhoods.of(texts, vectors, neighbours, terms, summary)


def candidates_of(collection: Neighbourhoods, in_haste: bool = False) -> Positions:
    """Each text with its neighbours: every pair once, the lower position first."""
    everyone = np.arange(len(collection.texts))
    nearest = collection.members[:, 1:][:, : _CANDIDATES_IN_HASTE if in_haste else NEIGHBOURS]
    return distinct_pairs(_pairs(everyone, nearest, everyone))


def candidates_within(
    collection: Neighbourhoods, places: Positions, parts: Positions, targets: Mask | None
) -> Positions:
    """Each of the texts at `places` with the nearest that are in its part. `parts` is sorted.

    With `targets`, each other text with its nearest among those. The pairs point into `places`.
    """
    pairs = [np.empty((0, 2), dtype=np.int64)]
    for part in np.split(np.arange(len(places)), np.flatnonzero(np.diff(parts)) + 1):
        asking, answering = (
            (part, part) if targets is None else (part[~targets[part]], part[targets[part]])
        )
        if len(answering) <= NEIGHBOURS:
            found = np.tile(np.arange(len(answering)), (len(asking), 1))
        else:
            found = _nearest_among(collection, places[asking], places[answering])
        pairs.append(_pairs(asking, found, answering))
    return distinct_pairs(np.vstack(pairs))


def distinct_pairs(pairs: Positions) -> Positions:
    """Each pair of two different positions once, the lower first, in order."""
    return pairs_of(np.unique(pair_keys(pairs[pairs[:, 0] != pairs[:, 1]])))


def pair_keys(pairs: Positions) -> Positions:
    """One number for each pair, the same in either order."""
    first, second = pairs.astype(np.int64, copy=False).T
    return np.minimum(first, second) << 32 | np.maximum(first, second)


def pairs_of(keys: Positions) -> Positions:
    """The pairs that these keys stand for, the lower position first."""
    return np.column_stack(np.divmod(keys, 2**32))


def _nearest_among(
    collection: Neighbourhoods, asking: Positions, answering: Positions
) -> Positions:
    vectors, terms = collection.vectors, collection.terms
    found = nearest_among(vectors[answering], vectors[asking], NEIGHBOURS)
    if terms is not None:
        by_terms = TermSearch(terms[answering].T.tocsr()).nearest(terms[asking], NEIGHBOURS)
        found = found.with_terms(by_terms, collection.word_parts[asking])
    return found.positions


def _pairs(asking: Positions, found: NDArray[np.integer], answering: Positions) -> Positions:
    rows, places = np.nonzero(found != NOBODY)
    return np.column_stack([asking[rows], answering[found[rows, places]]])
