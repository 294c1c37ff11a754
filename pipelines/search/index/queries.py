"""Answer "was this asked before?" from an open index."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from askonce.features.collection.signals import Neighbourhoods
from askonce.features.collection.summary import NEIGHBOURS
from askonce.features.encoders.base import Vectors
from askonce.features.encoders.cache import without_cache
from askonce.features.errors import ArgumentError, argument, check_probability
from askonce.features.progress import chunks
from askonce.features.text.cleaning import copy_key, key_hash, lines_of, without_templates
from askonce.features.text.strings import MAX_CHARACTERS, encodable
from askonce.models.pretrained.collection_scorer import DECIMALS, CollectionScorer
from askonce.models.pretrained.presets import Preset
from askonce.models.pretrained.profile import Profile
from askonce.pipelines.exports.fields import Condition, Where, conditions_of, name_among
from askonce.pipelines.search.index.database import transaction
from askonce.pipelines.search.index.neighbours import around, roughly_around
from askonce.pipelines.search.index.opened import OpenIndex
from askonce.pipelines.search.index.results import Match
from askonce.pipelines.search.index.schema import Settings
from askonce.pipelines.search.index.store import Question, Store
from askonce.pipelines.search.reasons import reason_for

MOST_MATCHES = 1000

_JUDGED_A_QUERY = 8
_QUERIES_A_TRANSACTION = 16
_SPARE_WHILE_TYPING = 3


class Query(NamedTuple):
    """A question, and the row that must not match it."""

    text: str
    excluded_id: str | None = None
    excluded_text: str | None = None


class _Retrieved(NamedTuple):
    """`rows` has those of the cleaned text's exact copy, and then of each of its candidates."""

    text: str
    collection: Neighbourhoods
    rows: list[list[Question]]


@dataclass(frozen=True)
class Search:
    """How to search. With `is_typing`, the last word may be unfinished, and speed comes first."""

    index: OpenIndex
    top: int = 5
    threshold: float = 0
    where: Where = None
    profile: Profile | None = None
    """By default, what the index has learned from its verdicts."""
    is_typing: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.top <= MOST_MATCHES:
            raise ArgumentError(
                f"{argument('top')} takes a number from 1 to {MOST_MATCHES}, not {self.top}."
            )
        check_probability("threshold", self.threshold)

    @without_cache()
    def answers(self, queries: Sequence[Query]) -> list[list[Match]]:
        """Each query's matches, best first. A query leaves nothing on disk."""
        answers: list[list[Match]] = []
        for part in chunks("Querying", max(len(queries), 1), _QUERIES_A_TRANSACTION):
            with transaction(self.index.path) as store:
                preset = self.index.preset(store.settings)
                profile = self.profile or Profile.of_record(store.settings.profile)
                profile.check_suits(preset.name)
                found = self._retrieved(queries[part], store, preset)
            # Outside the transaction: the judge may have to be downloaded.
            answers += (self._ranked(each, preset, profile) if each else [] for each in found)
        return answers

    def _retrieved(
        self, queries: Sequence[Query], store: Store, preset: Preset
    ) -> list[_Retrieved | None]:
        """None for a query that has no text."""
        conditions = stored_conditions(self.where, store.settings)
        snapshot, templates = self.index.snapshot(store), store.templates()
        texts = [encodable(query.text) for query in queries]
        if self.is_typing:
            texts = list(map(snapshot.search.completed, texts))
        cleaned = [without_templates(lines_of(text), templates) for text in texts]
        vectors = preset.encode([text[:MAX_CHARACTERS] for text in cleaned])
        among, top = snapshot.among(store, conditions), self.top
        count = top + _SPARE_WHILE_TYPING if self.is_typing else max(top, NEIGHBOURS)
        neighbours_of = partial(roughly_around if self.is_typing else around, snapshot, store)

        def retrieve(query: Query, text: str, vector: Vectors) -> _Retrieved:
            def admits(row: Question) -> bool:
                is_excluded = row.id == query.excluded_id or row.text == query.excluded_text
                return not is_excluded and row.meets(conditions)

            copy = store.number_of(key := key_hash(copy_key(text)))
            numbers, collection = neighbours_of(text[:MAX_CHARACTERS], vector, copy, count, among)
            store.check_copy(key, copy, numbers)
            rows = [
                list(islice(filter(admits, store.questions_with(number)), top)) if number else []
                for number in (copy, *numbers)
            ]
            return _Retrieved(text, collection, rows)

        return [
            retrieve(query, text, vector[np.newaxis]) if copy_key(text) else None
            for query, text, vector in zip(queries, cleaned, vectors, strict=True)
        ]

    def _ranked(self, found: _Retrieved, preset: Preset, profile: Profile) -> list[Match]:
        text, collection, (copies, *rows_of_others) = found
        others = np.arange(len(rows_of_others)) + 1
        pairs = np.column_stack([np.zeros_like(others), others])
        scorer = CollectionScorer(collection, preset, preset.score)
        shipped = scorer.judged(pairs, 0 if self.is_typing else _JUDGED_A_QUERY).probabilities
        probabilities = profile.applied(shipped, collection, pairs).tolist()
        scored = zip(probabilities, rows_of_others, collection.texts[1:], strict=True)
        ranked = [(1.0, copies, text), *sorted(scored, key=lambda entry: -entry[0])]
        matches = (
            Match(
                row.id,
                row.text,
                round(probability, DECIMALS),
                reason_for(text, other, probability, preset.is_english),
                json.loads(row.fields),
            )
            for probability, rows, other in ranked
            if round(probability, DECIMALS) >= self.threshold
            for row in rows
        )
        return list(islice(matches, self.top))


def stored_conditions(where: Where, settings: Settings) -> tuple[Condition, ...]:
    """With each column under its stored name."""
    named = []
    for condition in conditions_of(where):
        column = name_among(settings.columns, condition.column)
        if column is None:
            stored = ", ".join(settings.columns) or "none"
            raise ArgumentError(
                f"The index has no column {condition.column!r}. Its columns: {stored}. Add the "
                f"rows again with {argument('store', 'COL')}."
            )
        named.append(condition._replace(column=column))
    return tuple(named)
