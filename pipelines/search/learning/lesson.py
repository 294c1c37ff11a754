"""Scored rows, and what some verdicts and links make of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from askonce.features.collection.search import NOBODY, Mask, Positions
from askonce.logs import get_logger
from askonce.models.learning.refit import Links, Refit
from askonce.models.pretrained.profile import Profile
from askonce.pipelines.search.find.candidates import pair_keys
from askonce.pipelines.search.find.groups import Pair, group_numbers
from askonce.pipelines.search.find.scored import ScoredRows
from askonce.pipelines.search.find.shipped import score_name
from askonce.pipelines.search.find.verdicts import Label, Verdict
from askonce.pipelines.search.learning.asking import most_worth_asking
from askonce.pipelines.search.learning.contradictions import contradictions_in
from askonce.pipelines.search.learning.expectation import Expected, Traits, expected_of
from askonce.pipelines.search.learning.pool import Pool

logger = get_logger(__name__)

LEAST_FOR_EXPECTING = 10

_FOLDS = 3
_NAMED = 3


@dataclass(frozen=True)
class Learner:
    """What all rounds on one export share: its rows as shipped, and the profile to start from."""

    untaught: ScoredRows
    start: Profile = field(default_factory=Profile)

    @cached_property
    def pool(self) -> Pool:
        return Pool.of(self.untaught)


@dataclass(frozen=True)
class Lesson:
    """`verdicts` and `links` are on rows. `strays` are labels on rows that the export lacks."""

    learner: Learner
    verdicts: Sequence[Verdict] = ()
    links: Sequence[Pair] = ()
    strays: Sequence[Label] = ()
    _expected: dict[float, Expected | None] = field(default_factory=dict)

    @cached_property
    def scored(self) -> ScoredRows:
        """By the refitted score. A pair's own verdict overrides it, and so does a link."""
        untaught, text_of = self.learner.untaught, self.learner.untaught.text_of_row
        parted = [
            a if untaught.against else b
            for a, b, is_duplicate in self.verdicts
            if text_of[a] == text_of[b] and not is_duplicate
        ]
        profile = self._refit.profile if self.verdicts or self.links else self.learner.start
        return untaught.taught(profile, self._linked | self._labelled, parted)

    @property
    def labelled(self) -> tuple[Positions, Mask]:
        """The pairs of different texts that have verdicts, and those."""
        return _array(self._labelled), np.array(list(self._labelled.values()), dtype=bool)

    def most_worth_asking(self, count: int, seed: int = 0) -> list[Pair]:
        """Pairs of rows, the best first. None has a verdict, or follows from some."""
        pool = self.learner.pool
        has_verdict = np.isin(pair_keys(pool.pairs), pair_keys(self.labelled[0]))
        is_settled = has_verdict | np.equal(*self.scored.linked[pool.pairs.T])
        chosen = most_worth_asking(pool, self._refit, has_verdict, is_settled, count, seed)
        rows = ([self.scored.rows_of_text[text][0] for text in pair] for pair in pool.pairs[chosen])
        return [(min(pair), max(pair)) for pair in rows]

    def expected(self, threshold: float) -> Expected | None:
        """None with too few verdicts."""
        if threshold not in self._expected:
            self._expected[threshold] = self._estimate(threshold)
        return self._expected[threshold]

    def announce(self, threshold: float) -> None:
        """What was learned, and what contradicts itself."""
        (_, labels), untaught, links = self.labelled, self.learner.untaught, _array(self._linked)
        if len(labels) and labels.all() == labels.any():
            logger.info("The labels are all of one kind, so they settle only their own pairs")
        elif len(labels):
            same = int(labels.sum())
            logger.info("Learned from %d same and %d different pairs", same, len(labels) - same)
        if len(links):
            numbers = untaught.group_numbers(threshold)
            logger.info(
                "Learned from %d links, of which the shipped score finds %d",
                *(len(links), np.equal(*numbers[links.T]).sum()),
            )
        verdicts = [*((a, b, True) for a, b in self.links), *self.verdicts]
        text_of, ids = untaught.text_of_row, untaught.ids
        if found := contradictions_in([(text_of[a], text_of[b], at) for a, b, at in verdicts]):
            logger.warning(
                "Pairs that are labelled different, though other labels or links join them: %d. "
                "They stay apart. Check %s.",
                len(found),
                "; ".join(
                    ", ".join(
                        f"{ids[a]} {'=' if is_same else '≠'} {ids[b]}"
                        for a, b, is_same in map(verdicts.__getitem__, chain)
                    )
                    for chain in found[:_NAMED]
                ),
            )

    def _estimate(self, threshold: float) -> Expected | None:
        (pairs, labels), untaught = self.labelled, self.learner.untaught
        if len(labels) < LEAST_FOR_EXPECTING:
            return None
        would_be_grouped, verdicts = np.empty(len(labels), bool), list(self._labelled.items())
        for fold in range(_FOLDS):
            others = dict(each for at, each in enumerate(verdicts) if at % _FOLDS != fold)
            without = self.scored.taught(self.scored.profile, self._linked | others)
            merges = without.merges(threshold) if without.against else without.tree(threshold)
            numbers = group_numbers(len(untaught.texts), merges)
            would_be_grouped[fold::_FOLDS] = np.equal(*numbers[pairs[fold::_FOLDS].T])

        pool, numbers = self.learner.pool, self.scored.group_numbers(threshold)
        sample = Traits(pool.levels, pool.columns[:, 0], np.equal(*numbers[pool.pairs.T]))
        asked = Traits(
            pool.levels_of(pairs), untaught.shipped.columns(pairs)[:, 0], would_be_grouped
        )
        known = [self.scored.verdicts.get((a, b), np.nan) for a, b in pool.pairs.tolist()]
        # A pair that stands for many speaks only for itself.
        known_alone = np.where(pool.counts > 1, np.nan, np.array(known, dtype=float))
        return expected_of(sample, pool.counts, known_alone, asked, labels)

    @cached_property
    def _refit(self) -> Refit:
        (pairs, labels), shipped, links = self.labelled, self.learner.untaught.shipped, None
        if self._linked:
            pool, linked = self.learner.pool, _array(self._linked)
            in_reach = linked[np.isfinite(pool.levels_of(linked))]
            links = Links(shipped.columns(in_reach), pool.columns, pool.counts)
        name = score_name(shipped.scorer.preset, shipped.model)
        return Refit.of(self.learner.start, name, shipped.columns(pairs), labels, links)

    @cached_property
    def _labelled(self) -> dict[Pair, bool]:
        return self._on_texts(self.verdicts)

    @cached_property
    def _linked(self) -> dict[Pair, bool]:
        """A verdict overrules a link."""
        linked = self._on_texts([Verdict(a, b, True) for a, b in self.links])
        return {pair: True for pair in linked if self._labelled.get(pair, True)}

    def _on_texts(self, verdicts: Sequence[Verdict]) -> dict[Pair, bool]:
        untaught, on_texts = self.learner.untaught, {}
        for a, b, is_duplicate in verdicts:
            first, second = sorted(untaught.text_of_row[[a, b]].tolist())
            if NOBODY != first != second and untaught.scope.parts[a] == untaught.scope.parts[b]:
                on_texts[first, second] = is_duplicate
        return on_texts


def _array(pairs: dict[Pair, bool]) -> Positions:
    return np.array(list(pairs), dtype=np.int64).reshape(-1, 2)
