"""Probabilities for pairs of a collection's texts: by the score, then by the judge where it counts.

`find`, `topics` and the index all come through here.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.opposites import Opposites
from askonce.features.collection.search import Positions
from askonce.features.collection.signals import SIGNAL_NAMES, Neighbourhoods
from askonce.features.collection.vectors import title_of
from askonce.features.pairwise.contrast import CONTRAST_NAMES, contrast_signals
from askonce.features.pairwise.entailment import (
    JUDGE_SIGNAL_NAMES,
    closeness,
    judge_if_available,
    judge_signals,
)
from askonce.features.progress import chunks
from askonce.features.text.alignment import aligned
from askonce.features.text.conflicts import LONE_CONFLICT_NAMES, lone_conflicts
from askonce.features.text.wording import FUNCTION_WORDS, Wording
from askonce.models.pretrained.collection_score import CollectionScore, Floats, logistic
from askonce.models.pretrained.presets import Preset

# Probabilities are rounded before any comparison, so that one as it is shown works as a threshold.
DECIMALS = 4

# Reading a pair's words is slow, and can only lower its score, so unlikely pairs go without.
_WORTH_READING, _WORTH_READING_IN_HASTE = -2.5, -0.5
_WORTH_JUDGING = 0.15
# Aligning changes too few training pairs to fit this. It is about the score's own slope.
_LOG_ODDS_A_COSINE = 10
# However alike two texts are, the judge must be able to part them.
_SUREST = 3
_NEAR_RANK = np.log(3)
_TELLING_TITLE_WORDS = 3
# "To" for "from" changes the answer, where "can" for "do" does not.
_IDLE_WORDS = FUNCTION_WORDS - {"to", "from", "on", "in", "into", "by", "for", "with", "at"}
_CHUNK_PAIRS = 100_000


class Scores(NamedTuple):
    """A value for each of some pairs."""

    log_odds: Floats
    """By the collection's signals alone."""
    crowdedness: Floats
    probabilities: Floats
    """With the conflicts of numbers, names, negation and roles."""
    doubts: Floats
    """How likely the judge is to change the decision, up to about 1."""


class Judged(NamedTuple):
    """Some pairs' probabilities, the places of those that the judge read, and what it found."""

    probabilities: Floats
    read: NDArray[np.intp]
    opposites: Opposites


@dataclass(frozen=True)
class CollectionScorer:
    """Pairs are positions among the neighbourhoods' texts."""

    collection: Neighbourhoods
    preset: Preset
    score: CollectionScore

    def log_odds(self, pairs: Positions) -> Floats:
        """By the collection's signals alone."""
        return self.score.log_odds(self.collection.signals(pairs))

    def probabilities(self, pairs: Positions, opposites: Opposites) -> Floats:
        """For pairs that the judge does not read."""
        return opposites.capped(self.scores(pairs).probabilities, pairs, self._telling_words)

    def judged(self, pairs: Positions, most: int) -> Judged:
        """The judge reads at most `most` of these pairs, times the effort's `judging`."""
        scores = self.scores(pairs)
        chosen = self.most_in_doubt(scores, most * self.preset.judging)
        if not len(chosen) or (self.preset.is_english and not judge_if_available()):
            return Judged(scores.probabilities, chosen[:0], Opposites())
        evidence = self.evidence(pairs[chosen], scores.log_odds[chosen])
        verdicts = logistic(self.score.judged_log_odds(scores.crowdedness[chosen], evidence))
        words = (map(self._telling_words, side.tolist()) for side in pairs[chosen].T)
        opposites = Opposites.found_in(zip(*words, verdicts.tolist(), strict=True))
        scores.probabilities[chosen] = verdicts
        probabilities = opposites.capped(scores.probabilities, pairs, self._telling_words)
        return Judged(probabilities, chosen, opposites)

    def scores(self, pairs: Positions) -> Scores:
        """All that is known without the judge."""
        values = np.empty((len(Scores._fields), len(pairs)))
        for rows in chunks("Scoring pairs", len(pairs), _CHUNK_PAIRS):
            values[:, rows] = self._score_chunk(pairs[rows])
        return Scores(*values)

    @staticmethod
    def most_in_doubt(scores: Scores, most: int) -> NDArray[np.intp]:
        """The places of the pairs to judge."""
        doubtful = np.flatnonzero(scores.doubts > _WORTH_JUDGING)
        return np.sort(doubtful[np.argsort(-scores.doubts[doubtful], kind="stable")[:most]])

    def evidence(self, pairs: Positions, log_odds: Floats) -> Floats:
        """A column for each of `EVIDENCE_NAMES`. Those of the other language are 0."""
        texts, encoder = self.collection.texts, self.preset.encoder
        read = [self._gists(texts[a], texts[b]) for a, b in pairs.tolist()]
        by_judge = np.zeros((len(pairs), len(JUDGE_SIGNAL_NAMES)), dtype=np.float32)
        by_contrast = np.zeros((len(pairs), len(CONTRAST_NAMES)), dtype=np.float32)
        if not self.preset.is_english:
            by_contrast = contrast_signals(encoder, read)
        elif judge := judge_if_available():
            read = [aligned(a, b, encoder.rank) for a, b in read]
            # One direction tells opposites apart, at half the cost of both.
            longer_first = [(a, b) if (len(a), a) > (len(b), b) else (b, a) for a, b in read]
            by_judge = judge_signals(judge, longer_first)
        vectors = encoder.encode([text for pair in read for text in pair])
        gain = np.vecdot(vectors[::2], vectors[1::2]) - self.collection.similarity(pairs)
        conflicts = [lone_conflicts(*map(self.preset.wording_of, pair)) for pair in read]
        realigned = log_odds + _LOG_ODDS_A_COSINE * gain
        realigned = np.minimum(realigned, _SUREST * np.tanh(realigned.clip(0) / _SUREST))
        return np.column_stack([realigned, conflicts, by_judge, by_contrast])

    @staticmethod
    def _without_idle(wording: Wording) -> list[str]:
        return [word for word in wording.words if not (wording.is_english and word in _IDLE_WORDS)]

    def _telling_words(self, text: int) -> set[str]:
        written = self.collection.texts[text]
        return set(self._without_idle(self.preset.wording_of(title_of(written) or written)))

    def _score_chunk(self, pairs: Positions) -> Scores:
        signals, texts = self.collection.signals(pairs), self.collection.texts
        log_odds, crowdedness = self.score.log_odds(signals), self.score.crowdedness(signals)
        conflicts, changed = np.zeros((len(pairs), len(LONE_CONFLICT_NAMES))), np.zeros(len(pairs))
        least = _WORTH_READING_IN_HASTE if self.preset.is_in_haste(len(texts)) else _WORTH_READING
        read = np.flatnonzero(log_odds > least)
        for at, (first, second) in zip(read.tolist(), pairs[read].tolist(), strict=True):
            a, b = map(self.preset.wording_of, self._gists(texts[first], texts[second]))
            if close := closeness(a, b):
                conflicts[at] = lone_conflicts(a, b)
                if self.preset.judging:
                    changed[at] = close * (self._without_idle(a) != self._without_idle(b))

        # The judge tells a changed word from a synonym anywhere. In a free rewording it helps only
        # where no crowd settles the matter.
        is_near = (signals[:, SIGNAL_NAMES.index("rank")] <= _NEAR_RANK) | (log_odds > 0)
        undecided = 2 * logistic(-np.abs(log_odds) / 3)
        doubts = changed * logistic(log_odds + 1) + (1 - crowdedness) * is_near * undecided
        doubts *= self.collection.word_parts[pairs].max(axis=1) < 1
        probabilities = logistic(log_odds + self.score.conflict_penalty(conflicts))
        return Scores(log_odds, crowdedness, probabilities, doubts)

    def _gists(self, first: str, second: str) -> tuple[str, str]:
        """Two tickets are told apart by their titles, unless one says as little as "Need help"."""
        if not (title_of(first) or title_of(second)):
            return first, second
        titles = first.partition("\n")[0], second.partition("\n")[0]
        words = min(len(self.preset.wording_of(title).content) for title in titles)
        return titles if words >= _TELLING_TITLE_WORDS else (first, second)
