"""Search an index's texts as one, though its side file and its later texts are held apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.search import NOBODY, Mask, Nearest, Positions
from askonce.features.collection.terms import count_terms, weigh_terms
from askonce.features.encoders.base import Vectors
from askonce.pipelines.search.index.side_file import Segment

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# Up to this many removed texts, it is quicker to find more and drop them than to mask them.
_PASSED_OVER = 32


@dataclass(frozen=True)
class Segments:
    """`removed` has the numbers that a segment still holds, though the index does not."""

    segments: list[Segment]
    removed: Positions

    def nearest(
        self,
        vectors: Vectors,
        terms: "csr_matrix | None",
        parts: NDArray[np.float64],
        count: int,
        among: Sequence[Mask] | None = None,
    ) -> Nearest:
        """Stored texts by their numbers: `count` by vector and, with `terms`, as many by those.

        `among` has a mask for each segment.
        """
        more = count + len(self.removed)
        if len(self.removed) > _PASSED_OVER:
            more, among = count, among or self._masks_of_the_living
        segments = list(zip_longest(self.segments, among or ()))
        lists = [(at, at.by_vector.nearest(vectors, more, mask)) for at, mask in segments]
        found = self._joined(lists, count)
        if terms is None:
            return found
        lists = [
            (at, at.by_terms.nearest(terms, more, mask)) for at, mask in segments if at.by_terms
        ]
        return found.with_terms(self._joined(lists, count), parts) if lists else found

    def nearby(self, vector: Vectors, count: int) -> tuple[Positions, Vectors]:
        """About `count` of one text's nearest, best first, with their vectors from memory."""
        found = [(at, *at.by_vector.nearest_vectors(vector, count)) for at in self.segments]
        numbers = np.hstack([at.numbers[positions] for at, positions, _ in found])
        vectors = np.vstack([vectors for _, _, vectors in found])
        best = np.argsort(-vectors @ vector[0], kind="stable")
        best = best[~np.isin(numbers[best], self.removed)][:count]
        return numbers[best], vectors[best]

    def terms(
        self, texts: Sequence[str], parts: NDArray[np.float64], first_is_new: bool = False
    ) -> "csr_matrix | None":
        """Their weights, if any of these texts is compared by its terms."""
        if not parts.any():
            return None
        counts, n_texts = count_terms(texts), int(first_is_new)
        frequencies = first_is_new * np.isin(counts.indices, counts[0].indices).astype(int)
        for segment in self.segments:
            if segment.by_terms:
                frequencies += segment.by_terms.frequencies(counts.indices)
                n_texts += len(segment.numbers)
        return weigh_terms(counts, frequencies, n_texts)

    def completed(self, text: str) -> str:
        """With a half-typed last word made whole, if any stored word starts like it."""
        completions = (segment.vocabulary().completed(text) for segment in self.segments)
        return next((each for each in completions if each is not None), text)

    def masks_of(self, numbers: Positions) -> list[Mask]:
        """What `among` takes, for these stored texts."""
        return [np.isin(segment.numbers, numbers) for segment in self.segments]

    @cached_property
    def _masks_of_the_living(self) -> list[Mask]:
        return [~mask for mask in self.masks_of(self.removed)]

    def _joined(self, lists: list[tuple[Segment, Nearest]], count: int) -> Nearest:
        numbers = np.hstack([_numbers(at, near.positions) for at, near in lists])
        joined = Nearest(numbers, np.hstack([near.cosines for _, near in lists]))
        return joined.best(count, np.isin(numbers, self.removed))


def _numbers(segment: Segment, positions: Positions) -> Positions:
    numbers = np.full(positions.shape, NOBODY)
    numbers[positions != NOBODY] = segment.numbers[positions[positions != NOBODY]]
    return numbers
