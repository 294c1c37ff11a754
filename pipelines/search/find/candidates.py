"""The pairs of a collection that are worth scoring: never all of them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.search import NOBODY, TextSearch
from askonce.features.collection.signals import (
    NEIGHBOURS,
    Neighbourhoods,
    Positions,
    encode_texts,
    word_part_in,
)
from askonce.features.collection.terms import count_terms, weigh_terms
from askonce.features.encoders.sentence_encoder import SentenceEncoder
from askonce.features.text.strings import MAX_CHARACTERS
from askonce.features.text.wording import is_readable
from askonce.logs import get_logger

logger = get_logger(__name__)


def candidates_of(
    texts: Sequence[str], encoder: SentenceEncoder, targets: NDArray[np.bool_] | None = None
) -> tuple[Neighbourhoods, Positions]:
    """The distinct texts' neighbourhoods, and each candidate pair once, the lower position first.

    With `targets`, the candidates are each other text's nearest among those.
    """
    texts = [text[:MAX_CHARACTERS] for text in texts]
    warn_if_unreadable(texts)
    vectors, counts = encode_texts(encoder, texts), count_terms(texts)
    search = TextSearch.of(vectors, counts)
    terms = weigh_terms(counts, search.frequencies(counts.indices), len(texts))
    found = search.nearest(vectors, NEIGHBOURS + 1)
    collection = Neighbourhoods.of(texts, terms, vectors, found, word_part_in([search]))

    asking = answering = np.arange(len(texts))
    if targets is not None:
        asking, answering = np.flatnonzero(~targets), np.flatnonzero(targets)
        search = TextSearch.of(vectors[answering], counts[answering])
        found = search.nearest(vectors[asking], NEIGHBOURS)
    by_words = asking[collection.word_parts[asking] > 0]
    pairs = [
        _pairs(asking, found, answering),
        _pairs(by_words, search.sharing_terms(terms[by_words], NEIGHBOURS + 1), answering),
    ]
    return collection, distinct_pairs(np.vstack(pairs))


def distinct_pairs(pairs: Positions) -> Positions:
    """Each pair of two different positions once, the lower first, in order."""
    low, high = np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1).T
    return np.column_stack(np.divmod(np.unique(low << 32 | high), 2**32))


def warn_if_unreadable(texts: Sequence[str]) -> None:
    """Say how many texts are compared without the encoder."""
    if count := sum(not is_readable(text) for text in texts):
        logger.warning(
            "Texts that the English encoder can't read, which are compared by spelling only: %s.",
            f"{count:,}",
        )


def _pairs(asking: Positions, found: Positions, answering: Positions) -> Positions:
    rows, places = np.nonzero(found != NOBODY)
    return np.column_stack([asking[rows], answering[found[rows, places]]])
