"""Tell Quora's pairs from others, since the papers' figures apply to no others."""

import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from askonce.features.text.pairs import Pairs

MARKS_FILE = Path(__file__).with_name("weights") / "quora_marks.npy"

# Quora's 1,000 most repeated questions turn up in any random part of it.
_LEAST_SHARE = 0.005
_SAMPLE = 20_000
_NAMES = ("quora", "qqp", "quora_duplicate_questions")


def is_quora(name: str, columns: Iterable[object], keys: Pairs) -> bool:
    """By the very name of one of its files, by its id columns, or by the pairs' loose keys."""
    if name.lower().partition(".")[0] in _NAMES or {"qid1", "qid2"} <= set(columns):
        return True
    marks = marks_of(keys[:: len(keys) // _SAMPLE + 1].ravel().tolist())
    return len(np.intersect1d(marks, np.load(MARKS_FILE))) >= max(_LEAST_SHARE * len(marks), 2)


def marks_of(keys: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(key.encode(errors="replace")) for key in keys], dtype=np.uint32)
