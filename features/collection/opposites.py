"""Carry what the judge found in a few pairs over to the rest of their collection.

It reads "turn on alerts" beside "turn off alerts". Then "on" and "off" also part two texts that
are worded too differently for it to be asked.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, field
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.search import Positions

WordsOf = Callable[[int], Set[str]]

_LEAST_PAIRS = 2
_APART = 0.4


@dataclass(frozen=True)
class Opposites:
    """For a word and each of its opposites, the mean probability of the pairs that they parted."""

    of_word: dict[str, dict[str, float]] = field(default_factory=dict)

    @classmethod
    def found_in(cls, judged: Iterable[tuple[Set[str], Set[str], float]]) -> Self:
        """From each judged pair's two sets of words, and its probability."""
        seen = defaultdict(list)
        for a, b, probability in judged:
            if len(a - b) == len(b - a) == 1 and all(map(str.isalpha, a ^ b)):
                seen[frozenset(a ^ b)].append(probability)
        of_word: dict[str, dict[str, float]] = defaultdict(dict)
        for (first, second), probabilities in seen.items():
            if len(probabilities) >= _LEAST_PAIRS and (mean := fmean(probabilities)) < _APART:
                of_word[first][second] = of_word[second][first] = mean
        return cls(dict(of_word))

    def capped(
        self, probabilities: NDArray[np.floating], pairs: Positions, words_of: WordsOf
    ) -> NDArray[np.floating]:
        """No pair that has two opposites is likelier than the pairs that showed them."""
        likely = np.flatnonzero((probabilities > _APART) & bool(self.of_word))
        texts = np.unique(pairs[likely]).tolist()
        known = {text: words for text in texts if (words := words_of(text) & self.of_word.keys())}
        capped = probabilities.copy()
        for at in np.compress(np.isin(pairs[likely], list(known)).all(axis=1), likely).tolist():
            a, b = (known[text] for text in pairs[at].tolist())
            caps = (self.of_word[own].get(other, 1) for own in a - b for other in b - a)
            capped[at] = min([capped[at], *caps])
        return capped
