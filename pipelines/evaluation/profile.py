"""Paper A's look at the data, kept with each run so that a report needs no data file."""

from collections import Counter
from typing import Any

import numpy as np

from askonce.features.text.pairs import map_texts
from askonce.pipelines.datasets.pairs import LabelledPairs

LONGEST_WORDS = 50
MOST_REPEATS = 20


def profile(data: LabelledPairs) -> dict[str, Any]:
    """Counts by class, by length in words and by occurrences. A last bin takes all beyond it."""
    words = map_texts(lambda text: len(text.split()), data.pairs).astype(int)
    occurrences = np.array(list(Counter(data.keys.ravel().tolist()).values()))
    return {
        "pairs_by_label": np.bincount(data.labels, minlength=2).tolist(),
        "questions_by_words": [_counts(words[data.labels == at], LONGEST_WORDS) for at in (0, 1)],
        "questions_by_occurrences": _counts(occurrences, MOST_REPEATS),
    }


def _counts(values: np.ndarray, last: int) -> list[int]:
    return np.bincount(values.ravel().clip(max=last), minlength=last + 1).tolist()
