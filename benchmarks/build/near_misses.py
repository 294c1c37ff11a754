"""Make non-duplicates by rule: change one number or name, negate, or swap two roles."""

import random
import re
from collections.abc import Callable

import numpy as np

_NUMBER = re.compile(r"\b\d+\b")
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]{2,}\b")
_AUXILIARY = re.compile(r"\b(is|are|was|do|does|did|should|would|have|has)\b")
_ROLES = re.compile(r"\b(\w{4,}) (to|from|than|into|for|over|before|after) (\w{4,})\b")


def near_misses(duplicates: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """Up to `count` pairs of each kind: an edited question, with itself or with its duplicate."""
    choose = random.Random(seed)
    names = sorted({name for text in duplicates.flat for name in _NAME.findall(text)})
    edits: list[tuple[re.Pattern, Callable[[re.Match], str]]] = [
        (_NUMBER, lambda found: str(int(found[0]) + choose.randint(1, 20))),
        (_NAME, lambda found: choose.choice(names)),
        (_AUXILIARY, lambda found: found[0] + choose.choice(["n't", " not"])),
        (_ROLES, lambda found: f"{found[3]} {found[2]} {found[1]}"),
    ]
    made = []
    for pattern, edit in edits:
        editable = [(a, b) for a, b in duplicates.tolist() if pattern.search(a)]
        for a, b in choose.sample(editable, min(count, len(editable))):
            keeps_the_detail = pattern.search(a)[0] in b
            other = b if keeps_the_detail and choose.random() < 0.5 else a
            made.append((pattern.sub(edit, a, count=1), other))
    return np.array([pair for pair in made if pair[0] != pair[1]], dtype=object)
