"""Finish a half-typed word from a collection's own words, which an encoder could not read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Self

import numpy as np
import regex
from numpy.typing import NDArray

_WORD = regex.compile(r"\w+")
_ENDING = regex.compile(r"(?r)(?:(\w+) )?(?<![\w'.])(\p{L}[\p{L}\p{M}]*)\Z")
_MOST_BYTES = 40
_CHARACTERS_READ = 300
_TEXTS_FOR_PAIRS = 30_000
_SURE_FROM_LETTERS = 3
# "car" may be a whole word though "card" is commoner, but not if it is this much commoner.
_RARER_BUT_WHOLE = 10


@dataclass(frozen=True)
class Vocabulary:
    """Words, and pairs of words that recur, as sorted UTF-8, with their counts."""

    phrases: NDArray[np.bytes_]
    counts: NDArray[np.int32]

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        counts: Counter[str] = Counter()
        pairs: Counter[str] = Counter()
        for text in texts:
            counts.update(_words(text))
        for text in islice(texts, 0, None, len(texts) // _TEXTS_FOR_PAIRS + 1):
            pairs.update(map(" ".join, pairwise(_words(text))))
        counts.update({pair: count for pair, count in pairs.items() if count > 1})
        kept = sorted(phrase for phrase in counts if len(phrase.encode()) < _MOST_BYTES)
        return cls(
            np.array([phrase.encode() for phrase in kept], dtype=f"S{_MOST_BYTES}"),
            np.array([counts[phrase] for phrase in kept], dtype=np.int32),
        )

    def completed(self, text: str) -> str | None:
        """The text with its last word whole, or None if no word starts like that one.

        >>> vocabulary = Vocabulary.of(["Card activation", "activation fails", "An active car"])
        >>> [vocabulary.completed(text) for text in ("My activ", "An car", "Is it a", "My x")]
        ['My activation', 'An car', 'Is it ', None]
        """
        if not (ending := _ENDING.search(text)):
            return text
        start, before, typed = text[: ending.start(2)], ending[1], ending[2].lower()
        if before and (pair := self._likeliest(f"{before.lower()} {typed}")):
            word = pair.partition(" ")[2]
        elif not (word := self._likeliest(typed)):
            return None
        elif word != typed and len(typed) < _SURE_FROM_LETTERS and start:
            return start
        return text + word[len(typed) :]

    def _likeliest(self, start: str) -> str:
        key = start.encode()
        if len(key) >= _MOST_BYTES:
            return ""
        first, end = self.phrases.searchsorted(np.array([key, key + b"\xff"], self.phrases.dtype))
        if first == end:
            return ""
        best = first + self.counts[first:end].argmax()
        if self.phrases[first] == key and _RARER_BUT_WHOLE * self.counts[first] > self.counts[best]:
            return start
        # A word comes before its pairs, and is at least as common, so it is never one of those.
        return self.phrases[best].decode()


def _words(text: str) -> list[str]:
    return _WORD.findall(text[:_CHARACTERS_READ].lower())
