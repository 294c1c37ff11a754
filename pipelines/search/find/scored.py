"""An export's rows as distinct texts, with a probability for any two of those."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.opposites import Opposites
from askonce.features.collection.search import NOBODY, Positions
from askonce.features.text.cleaning import copy_key, first_of_each
from askonce.features.text.strings import MAX_CHARACTERS
from askonce.models.pretrained.collection_score import logistic
from askonce.models.pretrained.collection_scorer import DECIMALS, CollectionScorer, Judged
from askonce.models.pretrained.presets import Preset
from askonce.pipelines.search.find.candidates import (
    candidates_of,
    candidates_within,
    distinct_pairs,
    neighbourhoods_of,
    pair_keys,
    pairs_of,
)
from askonce.pipelines.search.find.groups import Floats, Merge, Pair, group_numbers, merges_of
from askonce.pipelines.search.find.scope import Scope
from askonce.pipelines.search.find.verdicts import Label, labelled_rows
from askonce.pipelines.search.reasons import reason_for
from askonce.pipelines.search.rows import Rows, clean_texts

if TYPE_CHECKING:
    from askonce.models import PairClassifier

LOWEST_USUAL_THRESHOLD = 0.2
"""Groups at any threshold from here up are cuts of one tree, unless the search is in haste."""

# The judge costs about six encodings a pair, so in a large export it reads the most doubtful only.
_ALWAYS_JUDGED = 2000
_JUDGED_A_TEXT = 0.1


@dataclass(frozen=True)
class ScoredRows:
    """All that does not depend on a threshold. The rows of an `against` table follow the user's."""

    rows: Rows
    against: Rows | None
    scope: Scope
    texts: list[str]
    """A text that several parts of the scope have is here once for each."""
    text_of_row: Positions
    """A position in `texts`, or `NOBODY` for a row that can match nothing."""
    places: Positions
    """Each text's in the scorer's collection, which knows no parts."""
    candidates: Positions
    scorer: CollectionScorer
    model: "PairClassifier | None"
    """If given, it scores in the place of `scorer`."""
    verdicts: dict[Pair, bool]

    @classmethod
    def of(
        cls,
        rows: Rows,
        against: Rows | None,
        scope: Scope,
        labels: Sequence[Label],
        preset: Preset,
        model: "PairClassifier | None" = None,
    ) -> Self:
        own, tables = len(rows.ids), [rows, against] if against else [rows]
        cleaned, templates = clean_texts([text for table in tables for text in table.texts])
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
        collection = neighbourhoods_of(compared, preset.encode(compared), in_haste)
        if against or scope.parts.any():
            targets = np.isin(np.arange(len(places)), text_of_row[own:]) if against else None
            candidates = candidates_within(collection, places, parts, targets)
        else:
            candidates = candidates_of(collection, in_haste)

        ids, verdicts = [id for table in tables for id in table.ids], {}
        labelled_texts = text_of_row.copy()
        for (a, b), label in labelled_rows(labels, ids, keys, own, templates).items():
            first, second = sorted(labelled_texts[[a, b]].tolist())
            if first == NOBODY or parts[first] != parts[second]:
                continue
            if first != second:
                verdicts[first, second] = label
            elif not label:
                text_of_row[a if against else b] = NOBODY
        if verdicts:
            candidates = distinct_pairs(np.vstack([candidates, list(verdicts)]))
        texts = [spellings[place] for place in places.tolist()]
        scorer = CollectionScorer(collection, preset, preset.score)
        return cls(
            rows, against, scope, texts, text_of_row, places, candidates, scorer, model, verdicts
        )

    @cached_property
    def ids(self) -> list[str]:
        return self.rows.ids + (self.against.ids if self.against else [])

    @cached_property
    def written(self) -> list[str]:
        """Each row's text, as its author wrote it."""
        return self.rows.texts + (self.against.texts if self.against else [])

    @cached_property
    def probabilities(self) -> Floats:
        """Of the candidates."""
        return self._with_verdicts(self.candidates, self._judged.probabilities)

    def own_scores(self, pairs: Positions) -> Floats:
        """What the score and the judge say, whatever the labels do."""
        keys, scores = pair_keys(pairs), np.empty(len(pairs))
        places = np.searchsorted(self._candidate_keys, keys)
        is_candidate = places != np.searchsorted(self._candidate_keys, keys, side="right")
        scores[is_candidate] = self._judged.probabilities[places[is_candidate]]
        scores[~is_candidate] = self._without_judge(pairs[~is_candidate])
        return scores

    def score(self, pairs: Positions) -> Floats:
        """1 for copies and for texts that labels link, even through others; 0 if labelled apart."""
        return self._with_verdicts(pairs, self.own_scores(pairs))

    def reason(self, a: int, b: int, probability: float) -> str:
        if a != b and self._linked[a] == self._linked[b]:
            return "labelled as duplicates"
        return reason_for(self.texts[a], self.texts[b], probability, self.scorer.preset.is_english)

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

    def merges(self, floor: float) -> list[Merge]:
        """Against another table, each text joins its best match there, and nothing else."""
        # A probability of 0 is a verdict, which no threshold overrules.
        floor = max(floor, 10**-DECIMALS)
        if not self.against:
            is_usual = floor >= LOWEST_USUAL_THRESHOLD and not self._is_in_haste
            tree = self._usual_tree if is_usual else self._tree(floor)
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

    @cached_property
    def _judged(self) -> Judged:
        """The candidates, whatever the labels say."""
        if self.model:
            return Judged(self._without_judge(self.candidates), np.empty(0, np.intp), Opposites())
        most = _ALWAYS_JUDGED + int(_JUDGED_A_TEXT * len(self.texts))
        judged = self.scorer.judged(self.places[self.candidates], most)
        return judged._replace(probabilities=judged.probabilities.round(DECIMALS))

    @cached_property
    def _candidate_keys(self) -> Positions:
        return pair_keys(self.candidates)

    def _without_judge(self, pairs: Positions) -> Floats:
        if not len(pairs):
            return np.empty(0)
        if not self.model:
            places, opposites = self.places[pairs], self._judged.opposites
            return self.scorer.probabilities(places, opposites).round(DECIMALS)
        return self.model.predict_proba(self._text_array[pairs])[:, 1].round(DECIMALS)

    @cached_property
    def _text_array(self) -> NDArray[np.object_]:
        return np.array(self.texts, dtype=object)

    def _with_verdicts(self, pairs: Positions, scores: Floats) -> Floats:
        scores = np.where(np.equal(*self._linked[pairs.T]), 1, scores)
        if self._apart:
            scores[np.isin(pair_keys(pairs), pair_keys(np.array(self._apart)))] = 0
        return scores

    @property
    def _is_in_haste(self) -> bool:
        return not self.model and self.scorer.preset.is_in_haste(len(self.scorer.collection.texts))

    def _hasty_score(self, pairs: Positions) -> Floats:
        """Without reading the words, which takes the longest."""
        return self._with_verdicts(pairs, logistic(self.scorer.log_odds(self.places[pairs])))

    @cached_property
    def _usual_tree(self) -> list[Merge]:
        return self._tree(LOWEST_USUAL_THRESHOLD)

    def _tree(self, floor: float) -> list[Merge]:
        score, judged = self._hasty_score if self._is_in_haste else self.score, self._judged.read
        return merges_of(self.candidates, self.probabilities, score, floor, judged, self._apart)

    @cached_property
    def _linked(self) -> NDArray[np.int32]:
        return group_numbers(len(self.texts), (at for at in self.verdicts if self.verdicts[at]))

    @cached_property
    def _apart(self) -> list[Pair]:
        return [pair for pair, label in self.verdicts.items() if not label]
