"""The most-asked questions: a wider cut of the tree that `find` cuts into groups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from askonce.features.collection.search import NOBODY, Positions
from askonce.features.encoders.loading import EncoderSource
from askonce.features.errors import ArgumentError, argument
from askonce.models.pretrained.presets import preset_for
from askonce.pipelines.search.find.groups import group_numbers, merges_of
from askonce.pipelines.search.find.scope import Scope
from askonce.pipelines.search.find.scored import ScoredRows
from askonce.pipelines.search.rows import Names, Questions, as_rows
from askonce.pipelines.tables.writing import with_columns

TOPIC_LEVEL = 0.16


@dataclass(frozen=True, repr=False)
class Topics:
    """The result of `find_topics`. Topics are numbered from 1, the largest first."""

    _scored: ScoredRows
    _top: int | None = None

    def table(self) -> pd.DataFrame:
        """A row for each topic: `topic`, `count`, its most typical `question`, and its `ids`."""
        rows, records = self._scored.rows, []
        for number, members in enumerate(self._members, start=1):
            ids = ", ".join(rows.ids[row] for row in members.tolist())
            question = rows.texts[typical_row(self._scored, members)]
            records.append((number, len(members), question, ids))
        return pd.DataFrame(records, columns=["topic", "count", "question", "ids"])

    def rows(self) -> pd.DataFrame:
        """The input's rows and columns, plus `topic`. That is empty for a row that has none."""
        topics = pd.array([None] * len(self._scored.rows.ids), dtype="Int64")
        for number, members in enumerate(self._members, start=1):
            topics[members] = number
        return with_columns(self._scored.rows.table, {"topic": topics})

    def __repr__(self) -> str:
        count, total = sum(map(len, self._members)), len(self._scored.rows.ids)
        return f"{len(self._members):,} topics hold {count:,} of {total:,} rows"

    @cached_property
    def _members(self) -> list[Positions]:
        return topics_of(self._scored)[: self._top]


def topics_of(scored: ScoredRows) -> list[Positions]:
    """Each topic's rows, the largest first. A question that was asked once is a topic too."""
    # With no judge and no conflicts: one FAQ entry covers both "turn on" and "turn off".
    score = scored.shipped.hasty
    merges = merges_of(scored.candidates, score(scored.candidates), score, TOPIC_LEVEL)
    rows = np.flatnonzero(scored.text_of_row != NOBODY)
    numbers = group_numbers(len(scored.texts), merges)[scored.text_of_row[rows]]
    topics = [rows[places] for places in pd.Series(rows).groupby(numbers).indices.values()]
    return sorted(topics, key=lambda members: (-len(members), members[0]))


def typical_row(scored: ScoredRows, members: Positions) -> int:
    """The one that is nearest to their mean."""
    vectors = scored.shipped.scorer.collection.vectors[scored.text_of_row[members]]
    return int(members[np.argmax(vectors @ vectors.mean(axis=0))])


def find_topics(
    questions: Questions,
    *,
    text: Names = None,
    id: str | None = None,
    top: int | None = None,
    encoder: EncoderSource | None = None,
    language: str = "auto",
    effort: str = "normal",
) -> Topics:
    """Count how often each question is asked, in whatever words, for whoever writes the FAQ.

    Args:
        questions: A DataFrame, or a list of texts.
        text: The text's column, or a list of columns to join. By default, the usual names.
        id: The id's column. By default a usual name, else the row's number from 1.
        top: Keep only so many of the largest topics.
        encoder: Another sentence encoder: a hub name, a folder, or an object with `encode`.
        language: "en", "multi" for about 50 languages, or "auto" to decide from the texts.
        effort: "fast", which downloads nothing; "normal"; or "best".
    """
    if top is not None and top < 1:
        raise ArgumentError(f"{argument('top')} takes a number from 1, not {top}.")
    rows = as_rows(questions, text, id)
    preset = preset_for(rows.texts, language, effort, encoder)
    return Topics(ScoredRows.of(rows, None, Scope.of(rows), preset), top)
