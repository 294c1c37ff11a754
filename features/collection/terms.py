"""TF-IDF over a collection's own terms. Terms are hashed, so parts of a collection add up."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from askonce.features.text.wording import is_readable

N_TERMS = 2**20

_WORD = regex.compile(r"\w+|\p{So}")
_TITLE_WEIGHT = 3


def count_terms(texts: Sequence[str]) -> sparse.csr_matrix:
    """Words; and their 2- and 3-grams in scripts that the encoder can't read."""
    if not texts:
        return sparse.csr_matrix((0, N_TERMS), dtype=np.float32)
    hasher = FeatureHasher(N_TERMS, dtype=np.float32, alternate_sign=False)
    return hasher.transform(map(_terms, texts))


def weigh_terms(
    counts: sparse.csr_matrix, frequencies: NDArray[np.integer], n_texts: int
) -> sparse.csr_matrix:
    """Unit-length rows. `frequencies` has, for each stored count, the texts that have its term."""
    weighted = counts.copy()
    weighted.data[:] = (1 + np.log(counts.data)) * (1 + np.log((1 + n_texts) / (1 + frequencies)))
    return normalize(weighted, copy=False) if weighted.nnz else weighted


def _terms(text: str) -> Counter[str]:
    title, has_body, body = text.casefold().partition("\n")
    words = _WORD.findall(title) * (_TITLE_WEIGHT if has_body else 1) + _WORD.findall(body)
    if not is_readable(text):
        words += [
            word[start : start + size]
            for word in words
            for size in (2, 3)
            for start in range(len(word) - size + 1)
        ]
    return Counter(words)
