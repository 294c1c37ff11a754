"""Features 1 to 8: lengths and common words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from askonce.features.base import NamedFeatures
from askonce.features.text.pairs import as_pairs


class BasicFeatures(NamedFeatures):
    """Counts of characters and of words, which are split at white space.

    >>> BasicFeatures().transform([("Is it hot?", "is it cold out?")]).tolist()
    [[10.0, 15.0, -5.0, 7.0, 9.0, 3.0, 4.0, 2.0]]
    """

    names = (
        "len_q1",
        "len_q2",
        "diff_len",
        "len_char_q1",
        "len_char_q2",
        "len_word_q1",
        "len_word_q2",
        "common_words",
    )

    def transform(self, X: Any) -> NDArray[np.float64]:
        rows = [_counts(first, second) for first, second in as_pairs(X).tolist()]
        return np.array(rows, dtype=np.float64).reshape(-1, len(self.names))


def _counts(first: str, second: str) -> tuple[int, ...]:
    first_words, second_words = first.split(), second.split()
    return (
        len(first),
        len(second),
        len(first) - len(second),
        len(set("".join(first_words))),
        len(set("".join(second_words))),
        len(first_words),
        len(second_words),
        len(set(first.lower().split()).intersection(second.lower().split())),
    )
