"""Find a text's neighbours in a collection: by its vector with FAISS, and by its rare terms."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from askonce.features.collection.terms import N_TERMS, weigh_terms
from askonce.features.encoders.sentence_encoder import Vectors
from askonce.features.openmp import avoid_openmp_clash
from askonce.features.progress import chunks

EXACT_UP_TO = 30_000
NOBODY = -1

_TEXTS_A_LIST = 200
_LISTS_PROBED = 32
_TRAINING_TEXTS_A_LIST = 48
_CHUNK_QUERIES = 4096
# A query uses only its heaviest terms among the rare ones, which keeps it from meeting every text.
_QUERY_TERMS = 32
_RARE_UP_TO = 500


@dataclass(frozen=True)
class TextSearch:
    """A FAISS index, and a row for each term with its weight in each text."""

    vectors: Any
    postings: sparse.csr_matrix

    @classmethod
    def of(cls, vectors: Vectors, counts: sparse.csr_matrix) -> Self:
        """Exact for few texts. Many are split into lists, of which a query reads a few."""
        avoid_openmp_clash("faiss")
        import faiss

        count, width = vectors.shape
        is_exact = count <= EXACT_UP_TO
        kind = "Flat" if is_exact else f"IVF{count // _TEXTS_A_LIST},SQfp16"
        index = faiss.index_factory(width, kind, faiss.METRIC_INNER_PRODUCT)
        if not is_exact:
            lists = faiss.downcast_index(index)
            lists.cp.max_points_per_centroid = _TRAINING_TEXTS_A_LIST
            lists.nprobe, lists.by_residual = _LISTS_PROBED, False
            index.train(vectors)
        index.add(vectors)
        frequencies = np.bincount(counts.indices, minlength=N_TERMS)[counts.indices]
        return cls(index, weigh_terms(counts, frequencies, count).T.tocsr())

    def __len__(self) -> int:
        return self.vectors.ntotal

    def frequencies(self, terms: NDArray[np.integer]) -> NDArray[np.integer]:
        """The number of texts that have each of these terms."""
        return self.postings.indptr[terms + 1] - self.postings.indptr[terms]

    def nearest(self, queries: Vectors, k: int) -> NDArray[np.int64]:
        """The positions of each query's nearest texts, filled up with `NOBODY`."""
        found = np.full((len(queries), k), NOBODY)
        for rows in chunks("Searching", len(queries) if len(self) else 0, _CHUNK_QUERIES):
            found[rows] = self.vectors.search(queries[rows], k)[1]
        return found

    def sharing_terms(self, queries: sparse.csr_matrix, k: int) -> NDArray[np.int64]:
        """The same, for rows of term weights."""
        found = np.full((queries.shape[0], k), NOBODY)
        for rows in chunks("Searching by words", len(found), _CHUNK_QUERIES):
            found[rows] = _largest_of_each_row(self._telling(queries[rows]) @ self.postings, k)
        return found

    def _telling(self, queries: sparse.csr_matrix) -> sparse.csr_matrix:
        """Each query with only the terms that are worth looking up."""
        telling, frequencies = queries.copy(), self.frequencies(queries.indices)
        telling.data[(frequencies == 0) | (frequencies > _RARE_UP_TO)] = 0
        # A term of one text comes last: that text is often the query itself.
        order = np.lexsort((-telling.data / (1 + 9 * (frequencies == 1)), telling.tocoo().row))
        places = np.arange(len(order)) - np.repeat(telling.indptr[:-1], np.diff(telling.indptr))
        telling.data[order[places >= _QUERY_TERMS]] = 0
        telling.eliminate_zeros()
        return telling


def _largest_of_each_row(matrix: sparse.csr_matrix, k: int) -> NDArray[np.int64]:
    columns = np.full((matrix.shape[0], k), NOBODY)
    for row, (start, end) in enumerate(zip(matrix.indptr, matrix.indptr[1:], strict=False)):
        order = np.argsort(-matrix.data[start:end], kind="stable")[:k]
        columns[row, : len(order)] = matrix.indices[start:end][order]
    return columns
