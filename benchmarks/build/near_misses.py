"""Make non-duplicates by rule: a question, and the same with one detail changed."""

import random
import re
from collections.abc import Callable, Sequence

import numpy as np

from askonce.features.text.wording import FUNCTION_WORDS

_NUMBER = re.compile(r"\b\d+\b")
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]{2,}\b")
_AUXILIARY = re.compile(r"\b(is|are|was|do|does|did|should|would|have|has)\b")
_ROLES = re.compile(r"\b(\w{4,}) (to|from|than|into|for|over|before|after) (\w{4,})\b")
_NOUN = re.compile(r"(?<=\b(?:my|an|in|on|of) )[a-z]{4,}\b|(?<=\b(?:the|for) )[a-z]{4,}\b")
_OPPOSITES = dict(
    pair.split("/")[::way]
    for pair in [
        "best/worst",
        "good/bad",
        "buy/sell",
        "gain/lose",
        "start/stop",
        "before/after",
        "open/close",
        "add/remove",
        "high/low",
        "more/less",
        "cheapest/dearest",
        "love/hate",
        "first/last",
        "send/receive",
        "win/lose",
        "advantages/disadvantages",
        "raise/lower",
        "import/export",
        "easy/hard",
        "hot/cold",
        "old/new",
        "legal/illegal",
        "up/down",
        "accept/reject",
        "longest/shortest",
        "deposit/withdraw",
        "show/hide",
    ]
    for way in (1, -1)
)
_OPPOSITE = re.compile(rf"\b(?:{'|'.join(_OPPOSITES)})\b")

Edit = tuple[re.Pattern, Callable[[re.Match], str]]


def edits_for(texts: Sequence[str], choose: random.Random) -> list[Edit]:
    """A number, a name, a noun, a negation, an opposite and two roles. Words come from `texts`."""
    names, nouns = (
        sorted({word for text in texts for word in pattern.findall(text)} - FUNCTION_WORDS)
        for pattern in (_NAME, _NOUN)
    )
    return [
        (_NUMBER, lambda found: str(int(found[0]) + choose.randint(1, 20))),
        (_NAME, lambda found: choose.choice(names)),
        (_NOUN, lambda found: choose.choice(nouns or [found[0]])),
        (_AUXILIARY, lambda found: found[0] + choose.choice(["n't", " not"])),
        (_OPPOSITE, lambda found: _OPPOSITES[found[0]]),
        (_ROLES, lambda found: f"{found[3]} {found[2]} {found[1]}"),
    ]


def near_misses(duplicates: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """Up to `count` pairs of each kind: an edited question, with itself or with its duplicate."""
    choose, made = random.Random(seed), []
    for pattern, edit in edits_for(duplicates.ravel().tolist(), choose):
        editable = [(a, b) for a, b in duplicates.tolist() if pattern.search(a)]
        for a, b in choose.sample(editable, min(count, len(editable))):
            keeps_the_detail = pattern.search(a)[0] in b
            other = b if keeps_the_detail and choose.random() < 0.5 else a
            made.append((pattern.sub(edit, a, count=1), other))
    return np.array([pair for pair in made if pair[0] != pair[1]], dtype=object)


def edited_copies(texts: Sequence[str], count: int, seed: int = 0) -> list[str]:
    """Up to `count` new texts of each kind."""
    choose, made = random.Random(seed), []
    for pattern, edit in edits_for(texts, choose):
        editable = [text for text in texts if pattern.search(text)]
        chosen = choose.sample(editable, min(count, len(editable)))
        made += [pattern.sub(edit, text, count=1) for text in chosen]
    return sorted(set(made) - set(texts))
