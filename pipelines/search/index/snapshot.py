"""Search one revision of an index: its side file, and the texts that came after that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.search import (
    NOBODY,
    Nearest,
    Positions,
    TermSearch,
    VectorSearch,
    blend,
)
from askonce.features.collection.signals import Neighbourhoods
from askonce.features.collection.summary import (
    NEIGHBOURS,
    SAMPLE_SIZE,
    Summary,
    word_part_in,
    word_parts_of,
)
from askonce.features.collection.terms import count_terms, weigh_terms
from askonce.features.encoders.sentence_encoder import Vectors
from askonce.logs import get_logger
from askonce.pipelines.search.index.side_file import (
    Segment,
    SideFile,
    read_side_file,
    side_path,
    write_side_file,
)
from askonce.pipelines.search.index.store import Store

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

logger = get_logger(__name__)

# Up to this many added or removed texts are dealt with in memory. More bring a new side file.
MOST_CHANGES = 1000

# Stored texts are numbered from 1.
_QUERY = 0


@dataclass(frozen=True)
class _Search:
    """`removed` has the numbers that a segment still holds, though the index does not."""

    segments: list[Segment]
    removed: Positions

    def nearest(
        self, vectors: Vectors, terms: "csr_matrix | None", parts: NDArray[np.float64], count: int
    ) -> Nearest:
        """Stored texts by their numbers: `count` by vector and, with `terms`, as many by those."""
        more = count + len(self.removed)
        found = self._joined(
            [(at, at.by_vector.nearest(vectors, more)) for at in self.segments], count
        )
        if terms is None:
            return found
        lists = [(at, at.by_terms.nearest(terms, more)) for at in self.segments if at.by_terms]
        return found.with_terms(self._joined(lists, count), parts) if lists else found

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

    def _joined(self, lists: list[tuple[Segment, Nearest]], count: int) -> Nearest:
        numbers = np.hstack([_numbers(at, near.positions) for at, near in lists])
        joined = Nearest(numbers, np.hstack([near.cosines for _, near in lists]))
        return joined.best(count, np.isin(numbers, self.removed))


@dataclass(frozen=True)
class Snapshot:
    """What a query needs of one revision."""

    revision: str
    search: _Search
    summary: Summary

    @classmethod
    def of(cls, store: Store) -> Self:
        revision, side = store.revision(), read_side_file(store.path)
        nothing = np.empty(0, dtype=np.int64)
        if side and side.revision == revision:
            return cls(revision, _Search([side.segment], nothing), side.summary)
        numbers = np.sort(np.array(store.numbers(), dtype=np.int64))
        if side and store.has_had(side.revision):
            added = np.setdiff1d(numbers, side.segment.numbers)
            removed = np.setdiff1d(side.segment.numbers, numbers)
            if len(added) + len(removed) <= MOST_CHANGES:
                snapshot = cls._adding(store, added, _Search([side.segment], removed))
                if side.segment.by_terms or not snapshot.search.segments[-1].by_terms:
                    return snapshot
        if len(numbers) <= MOST_CHANGES:
            return cls._adding(store, numbers, _Search([], nothing))
        logger.info("Building %s", side_path(store.path))
        snapshot = cls._adding(store, numbers, _Search([], nothing))
        side = SideFile(revision, snapshot.search.segments[0], snapshot.summary)
        write_side_file(side, store.path)
        return snapshot

    @classmethod
    def _adding(cls, store: Store, added: Positions, earlier: _Search) -> Self:
        sample = store.sample(SAMPLE_SIZE)
        (texts, vectors), (sample_texts, sample_vectors) = map(
            store.texts, (added.tolist(), sample)
        )
        word_part, by_terms = word_part_in(sample_texts), None
        if (
            word_parts_of(texts, word_part).any()
            or word_part
            or any(at.by_terms for at in earlier.segments)
        ):
            by_terms = TermSearch.of(count_terms(texts))
        segment = Segment(added, VectorSearch.of(vectors), by_terms)
        search = _Search([*earlier.segments, segment], earlier.removed)

        parts = word_parts_of(sample_texts, word_part)
        found = search.nearest(
            sample_vectors, search.terms(sample_texts, parts), parts, NEIGHBOURS + 1
        )
        neighbours = found.best(NEIGHBOURS, found.positions == np.reshape(sample, (-1, 1)))
        return cls(
            store.revision(), search, Summary.of(word_part, sample_vectors, neighbours.cosines)
        )

    def around(
        self, store: Store, text: str, vector: Vectors, copy: int | None, top: int
    ) -> tuple[list[int], Neighbourhoods]:
        """A text's candidates, and their neighbourhoods after its own, as if it were stored too.

        `copy` is the number of the text's exact copy in the index, which then stands for it.
        """
        own, search, word_part = copy or _QUERY, self.search, self.summary.word_part
        parts = word_parts_of([text], word_part)
        terms = search.terms([text], parts, copy is None)
        found = search.nearest(vector, terms, parts, max(top, NEIGHBOURS) + 1)
        candidates = sorted(set(found.positions.ravel().tolist()) - {NOBODY, own})
        texts, vectors = store.texts(candidates)
        texts, vectors = [text, *texts], np.vstack([vector, vectors])

        parts, numbers = word_parts_of(texts, word_part), np.c_[[own, *candidates]]
        terms = search.terms(texts, parts, copy is None)
        around = search.nearest(vectors, terms, parts, NEIGHBOURS + 1)
        if copy is None:
            cosines = (vectors @ vector.T).clip(min=0)
            if terms is not None:
                cosines = blend(cosines, (terms @ terms[0].T).toarray(), parts[:, np.newaxis])
            to_query = np.full(numbers.shape, _QUERY), cosines.astype(np.float32)
            around = Nearest(*map(np.hstack, zip(around, to_query, strict=True)))
        around = around.best(NEIGHBOURS, around.positions == numbers)
        further = sorted(set(around.positions.ravel().tolist()) - {NOBODY, own, *candidates})
        places = {number: at for at, number in enumerate([own, *candidates, *further])}
        positions = [[places.get(at, NOBODY) for at in row] for row in around.positions.tolist()]
        neighbours = Nearest(np.array(positions), around.cosines)
        vectors = np.vstack([vectors, store.texts(further)[1]])
        return candidates, Neighbourhoods.of(texts, vectors, neighbours, terms, self.summary)


def _numbers(segment: Segment, positions: Positions) -> Positions:
    numbers = np.full(positions.shape, NOBODY)
    numbers[positions != NOBODY] = segment.numbers[positions[positions != NOBODY]]
    return numbers
