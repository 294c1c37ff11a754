"""Signs that two texts are duplicates, given the other texts of their collection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.search import Nearest, Positions, blend
from askonce.features.collection.summary import (
    NEIGHBOURS,
    RUNNERS_UP,
    Summary,
    lead_of,
    word_parts_of,
)
from askonce.features.encoders.base import Vectors, unit
from askonce.features.parallel import in_threads

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


SIGNAL_NAMES = (
    "centred_similarity",
    "smoothed_similarity",
    "shared_neighbours",
    "crowding",
    "near_crowding",
    "rank",
    "lead",
    "collection_lead",
    "standing_out",
    "nearness",
    "imbalance",
)

_SMOOTHED_OVER = 20
# A neighbour's weight rises between these cosines: a small collection has no near ones.
_NEAR = (0.35, 0.55)
# Mild crowding is a topic with many questions. A crowd far denser than its collection is one.
_STANDING_OUT = (0.11, 0.26)
# Between these smoothed similarities, two texts go from being in two crowds to being in one.
_ONE_CROWD = (0.6, 0.9)
# A stranger beside a crowd has the crowd's neighbours too, but its few nearest are not so near.
_NEAREST = 3
_CHUNK_TEXTS = 256
_CHUNK_PAIRS = 1024


@dataclass(frozen=True)
class Neighbourhoods:
    """Some texts of a collection, each with what its neighbours say about it."""

    texts: Sequence[str]
    vectors: Vectors
    terms: "csr_matrix | None"
    """Needed where some text's `word_parts` is above 0."""
    summary: Summary
    word_parts: NDArray[np.float64]
    cosines: NDArray[np.float32]
    """To each text's neighbours, highest first."""
    members: NDArray[np.int32]
    """Each text and its neighbours, whose `shares` have unit length."""
    shares: NDArray[np.float32]
    smoothed: NDArray[np.float16]

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        vectors: Vectors,
        neighbours: Nearest,
        terms: "csr_matrix | None",
        summary: Summary,
    ) -> Self:
        """`vectors` starts with the texts', and `neighbours` has each text's among them."""
        count, parts = len(texts), word_parts_of(vectors[: len(texts)], summary.word_part)
        members = np.column_stack([np.arange(count), neighbours.positions]).astype(np.int32)
        shares = np.ones(members.shape, dtype=np.float32)
        smoothed = np.empty((count, vectors.shape[1]), dtype=np.float16)
        centre = summary.centre
        squares = np.vecdot(vectors, vectors) - 2 * (vectors @ centre) + centre @ centre
        lengths = np.sqrt(squares.clip(min=1e-12))

        def fill(start: int) -> None:
            # Centring each neighbour's vector would cost the most, so their products are centred.
            rows = slice(start, min(start + _CHUNK_TEXTS, count))
            around, cosines = members[rows, 1:], neighbours.cosines[rows]
            own, others = unit(vectors[rows] - centre), vectors[around]
            products = np.vecdot(own[:, np.newaxis], others) - np.c_[own @ centre]
            alike = (products / lengths[around]).clip(0) * (cosines > 0)
            shares[rows, 1:] = np.where(parts[rows, np.newaxis] == 1, cosines, alike) ** 2
            pulls = (np.interp(cosines, _NEAR, (0, 1)) / lengths[around]).astype(np.float32)
            pulls = pulls[:, np.newaxis, :_SMOOTHED_OVER]
            pulled = (pulls @ others[:, :_SMOOTHED_OVER])[:, 0] - pulls.sum(axis=2) * centre
            smoothed[rows] = unit(own + pulled)

        list(in_threads(fill, range(0, count, _CHUNK_TEXTS), -1))
        cosines = neighbours.cosines
        return cls(texts, vectors, terms, summary, parts, cosines, members, unit(shares), smoothed)

    def signals(self, pairs: Positions) -> NDArray[np.float32]:
        """A column for each of `SIGNAL_NAMES`, which docs/find.md defines."""
        values = np.empty((len(pairs), len(SIGNAL_NAMES)), dtype=np.float32)

        def fill(start: int) -> None:
            both = pairs[start : start + _CHUNK_PAIRS].T
            vectors, cosines = self.vectors[both], self.cosines[both]
            centred = _dots(*unit(vectors - self.summary.centre))
            centred, smoothed = self._with_words(both, [centred, _dots(*self.smoothed[both])])
            is_shared = self.members[both[0], :, np.newaxis] == self.members[both[1], np.newaxis]
            places = is_shared[:, 0, 1:], is_shared[:, 1:, 0]
            ranks = [np.where(at.any(axis=1), at.argmax(axis=1), NEIGHBOURS) for at in places]
            crowding = cosines[:, :, NEIGHBOURS // 2 :].mean(axis=(0, 2)) - self.summary.density
            excess = np.clip(crowding, *_STANDING_OUT) - _STANDING_OUT[0]
            nearness = cosines[:, :, :_NEAREST].mean(axis=2)
            values[start : start + _CHUNK_PAIRS] = np.column_stack(
                [
                    centred,
                    smoothed,
                    self._shared_neighbours(both, is_shared),
                    crowding,
                    cosines[:, :, RUNNERS_UP].mean(axis=2).min(axis=0) - self.summary.density,
                    np.log1p(ranks).mean(axis=0),
                    (lead_of(cosines[0]) + lead_of(cosines[1])) / 2,
                    np.full(len(centred), self.summary.lead),
                    excess * np.interp(smoothed, _ONE_CROWD, (0, 1)),
                    nearness.min(axis=0),
                    np.ptp(nearness, axis=0),
                ]
            )

        list(in_threads(fill, range(0, len(pairs), _CHUNK_PAIRS), -1))
        return values

    def similarity(self, pairs: Positions) -> NDArray[np.floating]:
        """The cosine; among long texts, its mean with that of their terms."""
        return self._with_words(pairs.T, [_dots(*self.vectors[pairs.T])])[0]

    def _with_words(
        self, both: Positions, cosines: list[NDArray[np.floating]]
    ) -> list[NDArray[np.floating]]:
        part = self.word_parts[both].max(axis=0)
        if self.terms is None or not part.any():
            return cosines
        shared = np.asarray(self.terms[both[0]].multiply(self.terms[both[1]]).sum(axis=1)).ravel()
        return [blend(cosine, shared, part) for cosine in cosines]

    def _shared_neighbours(
        self, both: Positions, is_shared: NDArray[np.bool_]
    ) -> NDArray[np.floating]:
        pair, in_a, in_b = np.unravel_index(np.flatnonzero(is_shared), is_shared.shape)
        products = self.shares[both[0, pair], in_a] * self.shares[both[1, pair], in_b]
        return np.bincount(pair, products, len(is_shared)).astype(np.float32)


def _dots(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray[np.float32]:
    return np.vecdot(first.astype(np.float32, copy=False), second.astype(np.float32, copy=False))
