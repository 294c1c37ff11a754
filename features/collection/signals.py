"""Signs that two texts are duplicates, given the other texts of their collection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from askonce.features.collection.search import NOBODY, TextSearch
from askonce.features.encoders.sentence_encoder import SentenceEncoder, Vectors
from askonce.features.text.wording import is_readable

NEIGHBOURS = 20
SIGNAL_NAMES = ("similarity", "smoothed_similarity", "crowding", "shared_neighbours")

Positions = NDArray[np.int64]

# Below this cosine a text is no neighbour, though a small collection has none nearer.
_LEAST_NEAR = 0.5
_SMOOTHED_OVER = 10
_SMOOTHING_WIDTH = 0.1
_CROWD = 5
# Outside this range, a lone pair would match at any cosine, and a swarm of near copies at none.
_CROWDING_RANGE = (0.55, 0.75)
# Shared words help among tickets and hurt among short questions. Their part rises between these
# means of a collection's distinct terms a text.
_WORDS_MATTER = (25, 45)
_LONG_TEXT_WORDS = 30
_MOST_FOR_WORDS = 0.5
_CHUNK = 8192


def encode_texts(encoder: SentenceEncoder, texts: Sequence[str]) -> Vectors:
    """A long text's first line, its title, counts as much as all of it. Unreadable texts get 0."""
    rows = [at for at, text in enumerate(texts) if is_readable(text)]
    titled = [at for at in rows if "\n" in texts[at] and texts[at].count(" ") > _LONG_TEXT_WORDS]
    vectors = encoder.encode([texts[at] for at in rows])
    if len(rows) < len(texts):
        readable, vectors = vectors, np.zeros((len(texts), encoder.width), dtype=np.float32)
        vectors[rows] = readable
    both = vectors[titled] + encoder.encode([texts[at].partition("\n")[0] for at in titled])
    vectors[titled] = _unit(both).astype(np.float16)
    return vectors


def word_part_in(searches: Sequence[TextSearch]) -> float:
    """How much of a similarity in this collection comes from shared terms, not from vectors."""
    terms_a_text = sum(at.postings.nnz for at in searches) / max(sum(map(len, searches)), 1)
    least, full = _WORDS_MATTER
    return _MOST_FOR_WORDS * min(max(terms_a_text - least, 0) / (full - least), 1)


@dataclass(frozen=True)
class Neighbourhoods:
    """Some texts of a collection, each with what its neighbours say about it."""

    texts: Sequence[str]
    vectors: Vectors
    terms: sparse.csr_matrix
    word_parts: NDArray[np.float64]
    neighbours: sparse.csr_matrix
    smoothed: NDArray[np.float16]
    crowding: NDArray[np.float32]

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        terms: sparse.csr_matrix,
        vectors: Vectors,
        found: Positions,
        word_part: float,
    ) -> Self:
        """`vectors` starts with the texts', and `found` has each text's nearest among them."""
        neighbours, smoothed, crowding = [], [], []
        for start in range(0, max(len(texts), 1), _CHUNK):
            own = np.arange(start, min(start + _CHUNK, len(texts)))
            near, cosines = _nearest_others(vectors, own, found[own])
            is_near = cosines >= _LEAST_NEAR
            neighbours.append(_as_rows(near, is_near, len(vectors)))
            # The text itself weighs as much as its nearest neighbour.
            weights = is_near * np.exp((cosines - cosines[:, :1]) / _SMOOTHING_WIDTH)
            pulls = _as_rows(near[:, :_SMOOTHED_OVER], weights[:, :_SMOOTHED_OVER], len(vectors))
            smoothed.append(_unit(vectors[own] + pulls @ vectors).astype(np.float16))
            crowding.append(cosines[:, :_CROWD].mean(axis=1).clip(*_CROWDING_RANGE))
        parts = np.array([word_part if is_readable(text) else 1.0 for text in texts])
        stacked = sparse.vstack(neighbours, "csr"), np.vstack(smoothed), np.hstack(crowding)
        return cls(texts, vectors, terms, parts, *stacked)

    def signals(self, pairs: Positions) -> NDArray[np.float64]:
        """A column for each of `SIGNAL_NAMES`."""
        values = np.empty((len(pairs), len(SIGNAL_NAMES)))
        for start in range(0, len(pairs), _CHUNK):
            a, b = pairs[start : start + _CHUNK].T
            cosine, smoothed = (_dots(at[a], at[b]) for at in (self.vectors, self.smoothed))
            part = np.maximum(self.word_parts[a], self.word_parts[b])
            # The root puts TF-IDF's cosine on about the scale of the encoder's.
            by_words = np.sqrt(_sparse_dots(self.terms, a, b)) if part.any() else 0
            values[start : start + _CHUNK] = np.column_stack(
                [
                    (1 - part) * cosine + part * by_words,
                    (1 - part) * smoothed + part * by_words,
                    (self.crowding[a] + self.crowding[b]) / 2,
                    _sparse_dots(self.neighbours, a, b) / NEIGHBOURS,
                ]
            )
        return values


def _nearest_others(
    vectors: Vectors, own: Positions, found: Positions
) -> tuple[Positions, NDArray[np.float32]]:
    """The nearest first. An empty place has the cosine 0."""
    cosines = np.column_stack([_dots(vectors[own], vectors[column]) for column in found.T])
    cosines[(found == NOBODY) | (found == own[:, np.newaxis])] = 0
    order = np.argsort(-cosines, kind="stable")[:, :NEIGHBOURS]
    return np.take_along_axis(found, order, 1), np.take_along_axis(cosines, order, 1)


def _as_rows(columns: Positions, values: NDArray[np.generic], width: int) -> sparse.csr_matrix:
    rows, places = np.nonzero(values)
    entries = values[rows, places].astype(np.float32), (rows, columns[rows, places])
    return sparse.csr_matrix(entries, (len(columns), width))


def _dots(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray[np.float32]:
    return np.vecdot(first.astype(np.float32, copy=False), second.astype(np.float32, copy=False))


def _sparse_dots(matrix: sparse.csr_matrix, a: Positions, b: Positions) -> NDArray[np.float32]:
    return np.asarray(matrix[a].multiply(matrix[b]).sum(axis=1)).ravel()


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
