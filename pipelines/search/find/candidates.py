"""The pairs of a collection that are worth scoring: never all of them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.search import NOBODY, Positions, TermSearch, VectorSearch
from askonce.features.collection.signals import Neighbourhoods
from askonce.features.collection.summary import (
    NEIGHBOURS,
    SAMPLE_SIZE,
    Summary,
    word_part_in,
    word_parts_of,
)
from askonce.features.collection.terms import count_terms, frequencies_in, weigh_terms
from askonce.features.encoders.sentence_encoder import Vectors
from askonce.features.text.cleaning import copy_key, key_hash


def neighbourhoods_of(texts: Sequence[str], vectors: Vectors) -> Neighbourhoods:
    """For a collection's distinct texts, and their vectors from `encode_texts`."""
    sample = sorted(range(len(texts)), key=lambda at: key_hash(copy_key(texts[at])))[:SAMPLE_SIZE]
    word_part, terms = word_part_in([texts[at] for at in sample]), None
    found = VectorSearch.of(vectors).nearest(vectors, NEIGHBOURS + 1)
    if (parts := word_parts_of(texts, word_part)).any():
        terms = weigh_terms(counts := count_terms(texts), frequencies_in(counts), len(texts))
        found = found.with_terms(TermSearch(terms.T.tocsr()).nearest(terms, NEIGHBOURS + 1), parts)
    neighbours = found.best(NEIGHBOURS, found.positions == np.arange(len(texts))[:, np.newaxis])
    summary = Summary.of(word_part, vectors[sample], neighbours.cosines[sample])
    return Neighbourhoods.of(texts, vectors, neighbours, terms, summary)


def candidates_of(
    collection: Neighbourhoods, targets: NDArray[np.bool_] | None = None
) -> Positions:
    """Each text with its neighbours: every pair once, the lower position first.

    With `targets`, each other text with its nearest among those.
    """
    if targets is None:
        everyone = np.arange(len(collection.texts))
        return _pairs(everyone, collection.members[:, 1:], everyone)
    asking, answering = np.flatnonzero(~targets), np.flatnonzero(targets)
    vectors, terms = collection.vectors, collection.terms
    found = VectorSearch.of(vectors[answering]).nearest(vectors[asking], NEIGHBOURS)
    if terms is not None:
        by_terms = TermSearch(terms[answering].T.tocsr()).nearest(terms[asking], NEIGHBOURS)
        found = found.with_terms(by_terms, collection.word_parts[asking])
    return _pairs(asking, found.positions, answering)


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


def _pairs(asking: Positions, found: NDArray[np.integer], answering: Positions) -> Positions:
    rows, places = np.nonzero(found != NOBODY)
    return distinct_pairs(np.column_stack([asking[rows], answering[found[rows, places]]]))
