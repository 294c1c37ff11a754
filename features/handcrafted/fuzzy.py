"""Features 9 to 15: fuzzy string ratios."""

from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from askonce.features.base import NamedFeatures
from askonce.features.text.pairs import as_pairs, map_texts
from askonce.features.text.strings import leading_part

_SCORERS = (
    "QRatio",
    "WRatio",
    "partial_ratio",
    "token_set_ratio",
    "token_sort_ratio",
    "partial_token_set_ratio",
    "partial_token_sort_ratio",
)


class FuzzyFeatures(NamedFeatures):
    """Seven ratios from 0 to 100. All but the partial ratio ignore case and punctuation.

    Args:
        n_jobs: Threads; -1 is all cores.

    >>> FuzzyFeatures().transform([("Is it hot?", "It is hot!")]).round().tolist()
    [[78.0, 95.0, 74.0, 100.0, 100.0, 100.0, 100.0]]
    """

    names = tuple(f"fuzz_{name.lower()}" for name in _SCORERS)

    def __init__(self, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def transform(self, X: Any) -> NDArray[np.float64]:
        from rapidfuzz import fuzz, process, utils

        written = map_texts(leading_part, as_pairs(X))
        plain = map_texts(utils.default_process, written)
        columns = []
        for scorer in (getattr(fuzz, name) for name in _SCORERS):
            first, second = (written if scorer is fuzz.partial_ratio else plain).T.tolist()
            workers = effective_n_jobs(self.n_jobs)
            columns.append(
                process.cpdist(first, second, scorer=scorer, dtype=np.float64, workers=workers)
            )
        return np.column_stack(columns)
