"""Search one revision of an index: its side file, and the texts that came after that."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.search import (
    NOBODY,
    Mask,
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
from askonce.features.encoders.base import Vectors
from askonce.logs import get_logger
from askonce.pipelines.exports.fields import Condition
from askonce.pipelines.search.index.side_file import (
    Segment,
    SideFile,
    read_side_file,
    remove_unfinished,
    side_path,
    side_revision,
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
_NOTHING = np.empty(0, dtype=np.int64)
_MASKS_KEPT = 64
# Up to this share of changed texts, the side file's summary of the collection still serves.
_SLIGHT_CHANGE = 0.01


@dataclass(frozen=True)
class _Search:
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
        segments = list(zip_longest(self.segments, among or ()))
        lists = [(at, at.by_vector.nearest(vectors, more, mask)) for at, mask in segments]
        found = self._joined(lists, count)
        if terms is None:
            return found
        lists = [
            (at, at.by_terms.nearest(terms, more, mask)) for at, mask in segments if at.by_terms
        ]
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
    side: SideFile | None = None
    _masks: dict[tuple[Condition, ...], list[Mask]] = field(default_factory=dict)

    @classmethod
    def of(cls, store: Store, earlier: "Snapshot | None" = None) -> Self:
        """An `earlier` one of this index may spare it the reading of the side file."""
        revision, side = store.revision(), earlier.side if earlier else None
        if not side or side.revision != side_revision(store.path):
            side = read_side_file(store.path)
        if side and side.revision == revision:
            return cls(revision, _Search([side.segment], _NOTHING), side.summary, side)
        numbers = np.sort(np.array(store.numbers(), dtype=np.int64))
        if side and store.has_had(side.revision):
            added = np.setdiff1d(numbers, side.segment.numbers, assume_unique=True)
            removed = np.setdiff1d(side.segment.numbers, numbers, assume_unique=True)
            if (changes := len(added) + len(removed)) <= MOST_CHANGES:
                summary = side.summary if changes < _SLIGHT_CHANGE * len(numbers) else None
                snapshot = cls._adding(store, added, _Search([side.segment], removed), summary)
                if side.segment.by_terms or not snapshot.search.segments[-1].by_terms:
                    return replace(snapshot, side=side)
        return cls.anew(store)

    @classmethod
    def anew(cls, store: Store) -> Self:
        """From the index alone. A large one gets a side file."""
        numbers = np.sort(np.array(store.numbers(), dtype=np.int64))
        if len(numbers) > MOST_CHANGES:
            logger.info("Building %s", side_path(store.path))
        store.check_structure()
        snapshot = cls._adding(store, numbers, _Search([], _NOTHING))
        if len(numbers) <= MOST_CHANGES:
            return snapshot
        side = SideFile(snapshot.revision, snapshot.search.segments[0], snapshot.summary)
        write_side_file(side, store.path)
        return replace(snapshot, side=side)

    @classmethod
    def _adding(
        cls, store: Store, added: Positions, earlier: _Search, summary: Summary | None = None
    ) -> Self:
        sample = [] if summary else store.sample(SAMPLE_SIZE)
        texts, vectors = store.texts(added.tolist())
        sample_texts, sample_vectors = store.texts(sample)
        word_part, by_terms = summary.word_part if summary else word_part_in(sample_texts), None
        has_terms = word_part or any(at.by_terms for at in earlier.segments)
        if has_terms or word_parts_of(vectors, word_part).any():
            by_terms = TermSearch.of(count_terms(texts))
        segment = Segment(added, VectorSearch.of(vectors), by_terms)
        search = _Search([*earlier.segments, segment], earlier.removed)
        if not summary:
            parts = word_parts_of(sample_vectors, word_part)
            terms = search.terms(sample_texts, parts)
            found = search.nearest(sample_vectors, terms, parts, NEIGHBOURS + 1)
            neighbours = found.best(NEIGHBOURS, found.positions == np.reshape(sample, (-1, 1)))
            size = sum(len(at.numbers) for at in search.segments) - len(search.removed)
            summary = Summary.of(size, word_part, sample_vectors, neighbours.cosines)
        return cls(store.revision(), search, summary)

    def among(self, store: Store, conditions: tuple[Condition, ...]) -> list[Mask] | None:
        """For each segment, the texts that have a row which meets the conditions, if any."""
        if not conditions:
            return None
        if (masks := self._masks.get(conditions)) is None:
            numbers = np.array(store.numbers_where(conditions), dtype=np.int64)
            masks = [np.isin(segment.numbers, numbers) for segment in self.search.segments]
            if len(self._masks) >= _MASKS_KEPT:
                self._masks.clear()
            self._masks[conditions] = masks
        return masks

    def around(
        self,
        store: Store,
        text: str,
        vector: Vectors,
        copy: int | None,
        top: int,
        among: Sequence[Mask] | None,
    ) -> tuple[list[int], Neighbourhoods]:
        """A text's candidates, and their neighbourhoods after its own, as if it were stored too.

        `copy` is the number of the text's exact copy in the index, which then stands for it.
        `among` limits the candidates, but not their neighbours, on which probabilities depend.
        """
        own, search, word_part = copy or _QUERY, self.search, self.summary.word_part
        parts = word_parts_of(vector, word_part)
        terms = search.terms([text], parts, copy is None)
        found = search.nearest(vector, terms, parts, max(top, NEIGHBOURS) + 1, among)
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
        return candidates, Neighbourhoods.of(texts, vectors, neighbours, terms, self.summary)


def keep_side_file(store: Store) -> None:
    """After a write: build it anew once enough has changed. Until then this costs nothing."""
    remove_unfinished(store.path)
    if store.changes_since(side_revision(store.path)) > MOST_CHANGES:
        if store.settings.text_count > MOST_CHANGES:
            Snapshot.anew(store)
        else:
            side_path(store.path).unlink(missing_ok=True)


def _numbers(segment: Segment, positions: Positions) -> Positions:
    numbers = np.full(positions.shape, NOBODY)
    numbers[positions != NOBODY] = segment.numbers[positions[positions != NOBODY]]
    return numbers
