"""What a whole collection is like, judged from a sample of its texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.terms import distinct_words
from askonce.features.encoders.base import Vectors

SAMPLE_SIZE = 1000
NEIGHBOURS = 32
RUNNERS_UP = slice(2, 6)
"""A text's third to sixth neighbours."""

_NEAR = 0.6
# In topics. The mean of a few is no background, but the topics themselves.
_CENTRE_SHRINKAGE = 10
# Shared words help among tickets and hurt among short questions. Their part rises between these
# means of a collection's distinct terms a text.
_WORDS_MATTER = (25, 45)
_MOST_FOR_WORDS = 0.5
# The lead of a collection of paired questions. A higher one would hide a crowd among them. Long
# texts are given it too: they are all somewhat alike, though their duplicates come in pairs.
_LEAD_AMONG_PAIRS = 0.25
# In a large forum every question has many related ones, which would pass for crowds. True crowds of
# that size would be far denser. No collection with labelled groups is large enough to fit this.
_LEAD_IN_A_FORUM = 0.19
_LARGE, _DENSE = (25_000, 60_000), (0.68, 0.78)


@dataclass(frozen=True)
class Summary:
    """The same sample gives the same summary, in `find` and in an index."""

    centre: NDArray[np.float32]
    """What all the vectors have in common, such as being about a bank."""
    word_part: float
    """How much of a similarity comes from shared terms, and not from vectors."""
    lead: float
    """The mean `lead_of`: high where duplicates come in pairs, low where they come in crowds."""
    density: float
    """The mean cosine of a text to its neighbours."""

    @classmethod
    def of(
        cls, size: int, word_part: float, vectors: Vectors, cosines: NDArray[np.float32]
    ) -> Self:
        """From a sample of the `size` texts, and the cosines of their `NEIGHBOURS`, in order."""
        # A question that was asked 40 times counts once.
        shares = 1 / (vectors @ vectors.T > _NEAR).sum(axis=1).clip(min=1)
        centre = (shares @ vectors / (shares.sum() + _CENTRE_SHRINKAGE)).astype(np.float32)
        count = max(len(vectors), 1)
        lead, density = lead_of(cosines).sum() / count, cosines.mean(axis=1).sum() / count
        is_forum = np.interp(size, _LARGE, (0, 1)) * np.interp(density, _DENSE, (1, 0))
        least = max(_LEAD_AMONG_PAIRS * word_part / _MOST_FOR_WORDS, _LEAD_IN_A_FORUM * is_forum)
        lead = np.clip(lead, least, _LEAD_AMONG_PAIRS)
        return cls(centre, word_part, float(lead), float(density))


def word_part_in(sample: Sequence[str]) -> float:
    """A collection's `word_part`."""
    terms_a_text = sum(map(distinct_words, sample)) / max(len(sample), 1)
    return float(np.interp(terms_a_text, _WORDS_MATTER, (0, _MOST_FOR_WORDS)))


def word_parts_of(vectors: Vectors, word_part: float) -> NDArray[np.float64]:
    """Each text's. One that the encoder can't read has only its terms."""
    return np.where(vectors.any(axis=1), word_part, 1.0)


def lead_of(cosines: NDArray[np.float32]) -> NDArray[np.float32]:
    """By how much each text's nearest neighbour leads the `RUNNERS_UP`."""
    return cosines[:, 0] - cosines[:, RUNNERS_UP].mean(axis=1)
