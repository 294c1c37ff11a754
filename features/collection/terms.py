"""TF-IDF over a collection's own terms. Terms are hashed, so parts of a collection add up."""

import zlib
from array import array
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import regex
from numpy.typing import NDArray

from askonce.features.text.any_language import UNSPACED
from askonce.features.text.wording import is_readable

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

N_TERMS = 2**20

_WORD = regex.compile(r"\w+|\p{So}")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_TITLE_WEIGHT = 3


def count_terms(texts: Sequence[str]) -> "csr_matrix":
    """A row of counts for each text."""
    # A query among short questions needs no terms, and SciPy's import would double its time.
    from scipy.sparse import csr_matrix

    columns, counts, ends = array("i"), array("f"), [0]
    for terms in map(terms_of, texts):
        columns.extend(zlib.crc32(term.encode()) % N_TERMS for term in terms)
        counts.extend(terms.values())
        ends.append(len(counts))
    matrix = csr_matrix((np.array(counts), np.array(columns), ends), (len(texts), N_TERMS))
    matrix.sum_duplicates()
    return matrix


def frequencies_in(counts: "csr_matrix") -> NDArray[np.integer]:
    """For each stored count, the number of these texts that have its term."""
    return np.bincount(counts.indices, minlength=N_TERMS)[counts.indices]


def weigh_terms(
    counts: "csr_matrix", frequencies: NDArray[np.integer], n_texts: int
) -> "csr_matrix":
    """Unit-length rows. `frequencies` has, for each stored count, the texts that have its term."""
    weighted = counts.copy()
    weighted.data[:] = (1 + np.log(counts.data)) * (1 + np.log((1 + n_texts) / (1 + frequencies)))
    lengths = np.sqrt(np.asarray(weighted.power(2).sum(axis=1)).ravel())
    weighted.data /= np.repeat(lengths, np.diff(weighted.indptr))
    return weighted


def distinct_words(text: str) -> int:
    """About how many a text has. In a script without spaces, two characters make one."""
    return len(set(_WORD.findall(text.casefold()))) + len(set(_UNSPACED.findall(text))) // 2


def terms_of(text: str) -> Counter[str]:
    """Words; and their 2- and 3-grams in scripts other than Latin, which may have no spaces."""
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
