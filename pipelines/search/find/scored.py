"""An export's rows as distinct texts, with a probability for any two of those."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.search import EXACT_UP_TO, NOBODY, Positions
from askonce.features.encoders.base import Vectors
from askonce.features.text.cleaning import copy_key, first_of_each
from askonce.features.text.strings import MAX_CHARACTERS
from askonce.models.pretrained.collection_scorer import DECIMALS, CollectionScorer
from askonce.models.pretrained.presets import Preset
from askonce.models.pretrained.profile import Profile
from askonce.pipelines.search.find.candidates import (
    candidates_of,
    candidates_within,
    distinct_pairs,
    neighbourhoods_of,
    pair_keys,
    pairs_of,
)
from askonce.pipelines.search.find.groups import (
    Floats,
    KnownScores,
    Merge,
    Pair,
    Scorer,
    group_numbers,
    merges_of,
)
from askonce.pipelines.search.find.scope import Scope
from askonce.pipelines.search.find.shipped import ShippedScore
from askonce.pipelines.search.reasons import reason_for
from askonce.pipelines.search.rows import Rows, clean_texts

if TYPE_CHECKING:
    from askonce.models import PairClassifier

# The groups at any threshold from one of these floors up to the one before are cuts of one tree.
_USUAL_FLOOR, LOW_FLOOR = 0.2, 0.01


@dataclass(frozen=True)
class ScoredRows:
    """All that does not depend on a threshold. The rows of an `against` table follow the user's."""

    rows: Rows
    against: Rows | None
    scope: Scope
    text_of_row: Positions
    """A position in `texts`, or `NOBODY` for a row that can match nothing."""
    templates: dict[str, int]
    shipped: ShippedScore
    profile: Profile = field(default_factory=Profile)
    verdicts: Mapping[Pair, bool] = field(default_factory=dict)
    """On texts. They override the score."""
    _refitted: KnownScores | None = None
    _trees: dict[float, list[Merge]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        rows: Rows,
        against: Rows | None,
        scope: Scope,
        preset: Preset,
        model: "PairClassifier | None" = None,
        templates: dict[str, int] | None = None,
        encode: Callable[[Sequence[str]], Vectors] | None = None,
    ) -> Self:
        """An index gives its own `templates`, and an `encode` that knows its vectors."""
        own, tables = len(rows.ids), [rows, against] if against else [rows]
        written = [text for table in tables for text in table.texts]
        cleaned, templates = clean_texts(written, templates, find_templates=templates is None)
        distinct, keys = first_of_each(cleaned), list(map(copy_key, cleaned))
        place_of = {key: at for at, key in enumerate(distinct)}
        place_of_row = np.array([place_of.get(key, NOBODY) for key in keys], dtype=np.int64)
        place_of_row[own:][~scope.is_eligible[own:]] = NOBODY
        has_text, text_of_row = place_of_row != NOBODY, np.full(len(keys), NOBODY)
        in_parts, text_of_row[has_text] = np.unique(
            (scope.parts << 32 | place_of_row)[has_text], return_inverse=True
        )
        parts, places = pairs_of(in_parts).T

        spellings = list(distinct.values())
        compared = [text[:MAX_CHARACTERS] for text in spellings]
        in_haste = preset.is_in_haste(len(compared))
        collection = neighbourhoods_of(compared, (encode or preset.encode)(compared), in_haste)
        if against or scope.parts.any():
            targets = np.isin(np.arange(len(places)), text_of_row[own:]) if against else None
            candidates = candidates_within(collection, places, parts, targets)
        else:
            candidates = candidates_of(collection, in_haste)

        texts = [spellings[place] for place in places.tolist()]
        scorer = CollectionScorer(collection, preset, preset.score)
        shipped = ShippedScore(texts, places, candidates, scorer, model)
        return cls(rows, against, scope, text_of_row, templates, shipped)

    def taught(
        self, profile: Profile, verdicts: Mapping[Pair, bool], parted_rows: Sequence[int] = ()
    ) -> Self:
        """`parted_rows` are no duplicates of their own exact copies, and so match nothing."""
        if not (profile.change or verdicts or parted_rows or self.verdicts):
            return self
        text_of_row = self.text_of_row.copy()
        text_of_row[list(parted_rows)] = NOBODY
        refitted = self._refitted if profile is self.profile else self.shipped.refitted(profile)
        return replace(
            self,
            text_of_row=text_of_row,
            profile=profile,
            verdicts=verdicts,
            _refitted=refitted,
            _trees={},
        )

    @property
    def texts(self) -> list[str]:
        return self.shipped.texts

    @property
    def floors(self) -> tuple[float, ...]:
        """Those of the trees. A large export has no low one, which would take too long."""
        return (_USUAL_FLOOR, LOW_FLOOR)[: 1 + (len(self.texts) <= EXACT_UP_TO)]

    @cached_property
    def ids(self) -> list[str]:
        return self.rows.ids + (self.against.ids if self.against else [])

    @cached_property
    def written(self) -> list[str]:
        """Each row's text, as its author wrote it."""
        return self.rows.texts + (self.against.texts if self.against else [])

    @cached_property
    def candidates(self) -> Positions:
        """With the pairs that have verdicts."""
        pairs = self.shipped.candidates
        return distinct_pairs(np.vstack([pairs, list(self.verdicts)])) if self.verdicts else pairs

    @cached_property
    def probabilities(self) -> Floats:
        """Of the candidates."""
        return self.score(self.candidates)

    def own_scores(self, pairs: Positions) -> Floats:
        """What the score, the judge and the profile say, whatever the verdicts on these pairs."""
        return (self._refitted or self.shipped.probabilities)(pairs)

    def score(self, pairs: Positions) -> Floats:
        """1 for copies and for texts that labels link, even through others; 0 if labelled apart."""
        return self._with_verdicts(pairs, self.own_scores(pairs))

    def reason(self, a: int, b: int, probability: float) -> str:
        if a != b and self.linked[a] == self.linked[b]:
            return "labelled as duplicates"
        is_english = self.shipped.scorer.preset.is_english
        return reason_for(self.texts[a], self.texts[b], probability, is_english)

    def explained(self, pairs: Positions) -> list[tuple[float, str]]:
        """The probability and the reason of each pair."""
        keys, order = np.unique(pairs[:, 0] << 32 | pairs[:, 1], return_inverse=True)
        scored = zip(pairs_of(keys).tolist(), self.score(pairs_of(keys)).tolist(), strict=True)
        once = [(probability, self.reason(a, b, probability)) for (a, b), probability in scored]
        return [once[at] for at in order.tolist()]

    def key_and_link(self, row: int) -> tuple[str, str]:
        """Either may be empty."""
        own = len(self.rows.ids)
        table, row = (self.against, row - own) if self.against and row >= own else (self.rows, row)
        return table.key_and_link(row)

    @cached_property
    def rows_of_text(self) -> list[list[int]]:
        """By rank. Of the other table's rows, only a text's first is of interest."""
        own, text_of = len(self.rows.ids), self.text_of_row.tolist()
        rows_of: list[list[int]] = [[] for _ in self.texts]
        for row in np.argsort(self.scope.ranks).tolist():
            if text_of[row] != NOBODY and (row < own or not rows_of[text_of[row]]):
                rows_of[text_of[row]].append(row)
        return rows_of

    def groups(self, threshold: float) -> list[list[int]]:
        """Each group's rows, the one to keep first."""
        joined: dict[int, list[int]] = {}
        numbers, rank_of = self.group_numbers(threshold).tolist(), self.scope.ranks.__getitem__
        for number, rows in zip(numbers, self.rows_of_text, strict=True):
            joined.setdefault(number, []).extend(rows)
        ranked = (sorted(rows, key=rank_of) for rows in joined.values() if len(rows) > 1)
        return sorted(filter(self.is_group, ranked), key=min)

    def is_group(self, rows: list[int]) -> bool:
        return len(rows) > 1 and bool(self.scope.is_eligible[rows[0]])

    def group_numbers(self, threshold: float) -> NDArray[np.int32]:
        """One for each text."""
        return group_numbers(len(self.texts), self.merges(threshold))

    def merges(self, floor: float) -> list[Merge]:
        """Against another table, each text joins its best match there, and nothing else."""
        # A probability of 0 is a verdict, which no threshold overrules.
        floor = max(floor, 10**-DECIMALS)
        if not self.against:
            usual = () if self.shipped.is_in_haste else self.floors
            lowest = next((each for each in usual if each <= floor), floor)
            if (tree := self._trees.get(lowest)) is None:
                tree = self.tree(lowest)
                if lowest in self.floors:
                    self._trees[lowest] = tree
            return [merge for merge in tree if merge.level >= floor]
        pairs, probabilities = self.towards_targets(floor)
        _, best = np.unique(pairs[:, 0], return_index=True)
        return [Merge._make((*pairs[at].tolist(), probabilities[at])) for at in np.sort(best)]

    def likely(self, floor: float) -> tuple[Positions, Floats]:
        """The candidates at or above `floor`, best first."""
        kept = np.flatnonzero(self.probabilities >= floor)
        kept = kept[np.argsort(-self.probabilities[kept], kind="stable")]
        return self.candidates[kept], self.probabilities[kept]

    def towards_targets(self, floor: float) -> tuple[Positions, Floats]:
        """The same, from a text that the other table lacks to one that it has."""
        pairs, probabilities = self.likely(floor)
        is_target = np.isin(pairs, self.text_of_row[len(self.rows.ids) :])
        kept = is_target[:, 0] != is_target[:, 1]
        return np.where(is_target[:, :1], pairs[:, ::-1], pairs)[kept], probabilities[kept]

    def tree(self, floor: float) -> list[Merge]:
        """Made anew, and no further down than asked."""
        shipped, floor = self.shipped, max(floor, 10**-DECIMALS)
        score: Scorer = self.score
        judged = pair_keys(shipped.candidates[shipped.judged.read])
        read = np.searchsorted(pair_keys(self.candidates), judged)
        if shipped.is_in_haste:
            score = self._hasty_score
        elif not self.verdicts:
            score = self._refitted or shipped.probabilities
        return merges_of(self.candidates, self.probabilities, score, floor, read, self._apart)

    def _with_verdicts(self, pairs: Positions, scores: Floats) -> Floats:
        scores = np.where(np.equal(*self.linked[pairs.T]), 1, scores)
        if self._apart:
            scores[np.isin(pair_keys(pairs), pair_keys(np.array(self._apart)))] = 0
        return scores

    def _hasty_score(self, pairs: Positions) -> Floats:
        shipped = self.shipped
        return self._with_verdicts(pairs, shipped.by_profile(self.profile, shipped.hasty, pairs))

    @cached_property
    def linked(self) -> NDArray[np.int32]:
        """A number for each text, equal for those that verdicts join, even through others."""
        return group_numbers(len(self.texts), (at for at in self.verdicts if self.verdicts[at]))

    @cached_property
    def _apart(self) -> list[Pair]:
        return [pair for pair, label in self.verdicts.items() if not label]
