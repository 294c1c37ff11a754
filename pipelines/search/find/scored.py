"""An export's rows as distinct texts, with a probability for any two of those."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.search import NOBODY
from askonce.features.collection.signals import Positions
from askonce.features.encoders.sentence_encoder import SentenceEncoder
from askonce.features.text.cleaning import copy_key, first_of_each
from askonce.models import PairClassifier
from askonce.models.pretrained.collection_score import collection_probabilities
from askonce.pipelines.search.find.candidates import candidates_of, distinct_pairs
from askonce.pipelines.search.find.groups import Merge, Pair, Scorer, group_numbers, merges_of
from askonce.pipelines.search.find.verdicts import Label, labelled_rows
from askonce.pipelines.search.reasons import reason_for
from askonce.pipelines.search.rows import Rows, clean_texts

# Rounded before any comparison, so that a probability as it is shown works as a threshold.
DECIMALS = 4


@dataclass(frozen=True)
class ScoredRows:
    """All that does not depend on a threshold. The rows of an `against` table follow the user's."""

    rows: Rows
    against: Rows | None
    texts: list[str]
    text_of_row: Positions
    """A position in `texts`, or `NOBODY` for a row that can match nothing."""
    candidates: Positions
    scorer: Scorer
    verdicts: dict[Pair, bool]

    @classmethod
    def of(
        cls,
        rows: Rows,
        against: Rows | None,
        labels: Sequence[Label],
        encoder: SentenceEncoder,
        model: PairClassifier | None,
    ) -> Self:
        own, tables = len(rows.ids), [rows, against] if against else [rows]
        cleaned, templates = clean_texts([text for table in tables for text in table.texts])
        distinct, keys = first_of_each(cleaned), list(map(copy_key, cleaned))
        positions = {key: at for at, key in enumerate(distinct)}
        text_of_row = np.array([positions.get(key, NOBODY) for key in keys], dtype=np.int64)
        targets = np.isin(np.arange(len(distinct)), text_of_row[own:]) if against else None
        texts = list(distinct.values())
        collection, candidates = candidates_of(texts, encoder, targets)

        ids, verdicts = [id for table in tables for id in table.ids], {}
        for (a, b), label in labelled_rows(labels, ids, keys, own, templates).items():
            first, second = sorted((positions[keys[a]], positions[keys[b]]))
            if first != second:
                verdicts[first, second] = label
            elif not label:
                text_of_row[a if against else b] = NOBODY
        if verdicts:
            candidates = distinct_pairs(np.vstack([candidates, list(verdicts)]))
        scorer: Scorer = partial(collection_probabilities, collection)
        if model is not None:
            scorer = partial(_model_probabilities, model, np.array(texts, dtype=object))
        return cls(rows, against, texts, text_of_row, candidates, scorer, verdicts)

    @cached_property
    def ids(self) -> list[str]:
        return self.rows.ids + (self.against.ids if self.against else [])

    @cached_property
    def probabilities(self) -> NDArray[np.float64]:
        """Of the candidates."""
        return self.score(self.candidates)

    def own_scores(self, pairs: Positions) -> NDArray[np.float64]:
        """What the score says, whatever the labels do."""
        return self.scorer(pairs).round(DECIMALS) if len(pairs) else np.empty(0)

    def score(self, pairs: Positions) -> NDArray[np.float64]:
        """1 for copies and for texts that labels link, even through others; 0 if labelled apart."""
        pairs = np.sort(pairs, axis=1)
        scores, open_rows = np.ones(len(pairs)), np.not_equal(*self._linked[pairs.T])
        scores[open_rows] = self.own_scores(pairs[open_rows])
        if self._apart:
            scores[np.isin(pairs @ [2**32, 1], np.array(self._apart) @ [2**32, 1])] = 0
        return scores

    def reason(self, a: int, b: int) -> str:
        if a != b and self._linked[a] == self._linked[b]:
            return "labelled as duplicates"
        return reason_for(self.texts[a], self.texts[b])

    def judge(self, pairs: Positions) -> list[tuple[float, str]]:
        """The probability and the reason of each pair."""
        reasons = (self.reason(a, b) for a, b in pairs.tolist())
        return list(zip(self.score(pairs).tolist(), reasons, strict=True))

    def merges(self, floor: float) -> list[Merge]:
        """Against another table, each text joins its best match there, and nothing else."""
        # A probability of 0 is a verdict, which no threshold overrules.
        floor = max(floor, 10**-DECIMALS)
        if not self.against:
            return merges_of(self.candidates, self.probabilities, self.score, floor, self._apart)
        pairs, probabilities = self.towards_targets(floor)
        _, best = np.unique(pairs[:, 0], return_index=True)
        return [Merge._make((*pairs[at].tolist(), probabilities[at])) for at in np.sort(best)]

    def likely(self, floor: float) -> tuple[Positions, NDArray[np.float64]]:
        """The candidates at or above `floor`, best first."""
        kept = np.flatnonzero(self.probabilities >= floor)
        kept = kept[np.argsort(-self.probabilities[kept], kind="stable")]
        return self.candidates[kept], self.probabilities[kept]

    def towards_targets(self, floor: float) -> tuple[Positions, NDArray[np.float64]]:
        """The same, from a text that the other table lacks to one that it has."""
        pairs, probabilities = self.likely(floor)
        is_target = np.isin(pairs, self.text_of_row[len(self.rows.ids) :])
        kept = is_target[:, 0] != is_target[:, 1]
        return np.where(is_target[:, :1], pairs[:, ::-1], pairs)[kept], probabilities[kept]

    @cached_property
    def _linked(self) -> NDArray[np.int32]:
        return group_numbers(len(self.texts), (at for at in self.verdicts if self.verdicts[at]))

    @cached_property
    def _apart(self) -> list[Pair]:
        return [pair for pair, label in self.verdicts.items() if not label]


def _model_probabilities(
    model: PairClassifier, texts: NDArray[np.object_], pairs: Positions
) -> NDArray[np.float64]:
    return model.predict_proba(texts[pairs])[:, 1]
