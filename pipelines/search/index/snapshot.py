"""Search one revision of an index: its side file, and the texts that came after that."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from askonce.features.collection.search import NOBODY, TextSearch
from askonce.features.collection.signals import NEIGHBOURS, Neighbourhoods, Positions, word_part_in
from askonce.features.collection.terms import count_terms, weigh_terms
from askonce.features.encoders.sentence_encoder import Vectors
from askonce.logs import get_logger
from askonce.models.pretrained.collection_score import collection_probabilities
from askonce.pipelines.search.index.side_file import Segment, read_segment, side_path, write_segment
from askonce.pipelines.search.index.store import Store

logger = get_logger(__name__)

# Up to this many added or removed texts are dealt with in memory. More bring a new side file.
MOST_CHANGES = 1000

# Stored texts are numbered from 1.
_QUERY = 0


@dataclass(frozen=True)
class Snapshot:
    """`removed` has the numbers that a segment still holds, though the index does not."""

    revision: str
    segments: list[Segment]
    removed: Positions

    @classmethod
    def of(cls, store: Store) -> Self:
        revision, side = store.revision(), read_segment(store.path)
        nothing = np.empty(0, dtype=np.int64)
        if side and side.revision == revision:
            return cls(revision, [side], nothing)
        numbers = np.sort(np.array(store.numbers(), dtype=np.int64))
        if side and store.has_had(side.revision):
            added, removed = (
                np.setdiff1d(numbers, side.numbers),
                np.setdiff1d(side.numbers, numbers),
            )
            if len(added) + len(removed) <= MOST_CHANGES:
                return cls(revision, [side, _segment(store, added)], removed)
        if len(numbers) <= MOST_CHANGES:
            return cls(revision, [_segment(store, numbers)], nothing)
        logger.info("Building %s", side_path(store.path))
        segment = _segment(store, numbers)
        write_segment(segment, store.path)
        return cls(revision, [segment], nothing)

    def score(
        self, store: Store, text: str, vector: Vectors, copy: int | None, top: int
    ) -> dict[int, float]:
        """Candidates' numbers and probabilities, as `find` would give them with this text added.

        `copy` is the number of the text's exact copy in the index, which then stands for it.
        """
        own, count = copy or _QUERY, max(top, NEIGHBOURS) + 1
        by_words = self._weigh(count_terms([text]), copy is None)
        found = [self._nearest(vector, count)]
        found += [
            self._numbers(at, at.search.sharing_terms(by_words, count)) for at in self.segments
        ]
        candidates = np.setdiff1d(np.hstack(found), [NOBODY, own]).tolist()
        texts, vectors = store.texts(candidates)
        texts, vectors = [text, *texts], np.vstack([vector, vectors])

        around = self._nearest(vectors, NEIGHBOURS + 1)
        if copy is None:
            around = np.column_stack([around, np.full(len(around), _QUERY)])
        further = np.setdiff1d(around, [NOBODY, own, *candidates]).tolist()
        positions = {number: at for at, number in enumerate([own, *candidates, *further])}
        collection = Neighbourhoods.of(
            texts,
            self._weigh(count_terms(texts), copy is None),
            np.vstack([vectors, store.texts(further)[1]]),
            np.array(
                [[positions.get(number, NOBODY) for number in row] for row in around.tolist()]
            ),
            word_part_in([segment.search for segment in self.segments]),
        )
        pairs = np.column_stack([np.zeros(len(candidates), int), np.arange(1, len(texts))])
        return dict(
            zip(candidates, collection_probabilities(collection, pairs).tolist(), strict=True)
        )

    def _nearest(self, vectors: Vectors, count: int) -> Positions:
        """Up to `count` from each segment."""
        found = []
        for segment in self.segments:
            numbers = self._numbers(
                segment, segment.search.nearest(vectors, count + len(self.removed))
            )
            present_first = np.argsort(numbers == NOBODY, kind="stable")[:, :count]
            found.append(np.take_along_axis(numbers, present_first, axis=1))
        return np.hstack(found)

    def _numbers(self, segment: Segment, positions: Positions) -> Positions:
        numbers = np.full(positions.shape, NOBODY)
        numbers[positions != NOBODY] = segment.numbers[positions[positions != NOBODY]]
        return np.where(np.isin(numbers, self.removed), NOBODY, numbers)

    def _weigh(self, counts: sparse.csr_matrix, first_is_new: bool) -> sparse.csr_matrix:
        frequencies: NDArray[np.integer] = first_is_new * np.isin(
            counts.indices, counts[0].indices
        ).astype(int)
        for segment in self.segments:
            frequencies += segment.search.frequencies(counts.indices)
        n_texts = sum(len(segment.search) for segment in self.segments) + first_is_new
        return weigh_terms(counts, frequencies, n_texts)


def _segment(store: Store, numbers: Positions) -> Segment:
    texts, vectors = store.texts(numbers.tolist())
    return Segment(store.revision(), numbers, TextSearch.of(vectors, count_terms(texts)))
