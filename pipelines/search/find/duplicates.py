"""What `find` found, at one threshold."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from askonce.features.collection.search import NOBODY
from askonce.features.errors import ArgumentError, argument, check_probability, worded
from askonce.pipelines.search.find.scored import ScoredRows
from askonce.pipelines.search.learning.expectation import Expected
from askonce.pipelines.search.learning.lesson import Lesson
from askonce.pipelines.search.review.page import review_page
from askonce.pipelines.search.rows import Rows
from askonce.pipelines.tables.writing import with_columns

ADDED_COLUMNS = ("group", "duplicate_of", "probability", "reason")

_JUST_UNDER = 0.8
# What a spreadsheet's cell holds.
_ASKED_CHARACTERS = 32_000
_PAIR_COLUMNS = ("id1", "id2", "text1", "text2", "probability", "reason")


@dataclass(frozen=True, repr=False)
class Duplicates:
    """The result of `find_duplicates`. Another threshold encodes and searches nothing again."""

    _lesson: Lesson
    threshold: float
    keep: str

    def at(self, threshold: float) -> Self:
        """The same rows at another threshold."""
        check_probability("threshold", threshold)
        return replace(self, threshold=threshold)

    def table(self) -> pd.DataFrame:
        """The input's rows and columns, plus `group`, `duplicate_of`, `probability`, `reason`.

        Where the export has ticket numbers or links, `duplicate_of_key` and `duplicate_of_link`
        follow.
        """
        scored, count = self._scored, len(self._scored.rows.ids)
        added: dict[str, list[Any]] = {name: [None] * count for name in ADDED_COLUMNS}
        matches, kept_of = [], [NOBODY] * count
        for number, (kept, *others) in enumerate(self._groups, start=1):
            matches += [(row, kept) for row in others]
            for row in others if scored.against else (kept, *others):
                added["group"][row] = number
        for (row, kept), (probability, reason) in zip(matches, self._explain(matches), strict=True):
            added["duplicate_of"][row], kept_of[row] = scored.ids[kept], kept
            through = "nearer to others in its group; " * (probability < self.threshold)
            added["probability"][row], added["reason"][row] = probability, through + reason
        kinds = dict(zip(ADDED_COLUMNS, ("Int64", "str", "float64", "str"), strict=True))
        typed = {name: pd.array(cells, dtype=kinds[name]) for name, cells in added.items()}
        named = self._keys_and_links("duplicate_of_{}", kept_of, scored.against or scored.rows)
        return with_columns(scored.rows.table, typed | named)

    def pairs(self) -> pd.DataFrame:
        """Each candidate at or above the threshold, best first. A copy pairs with its first row.

        Where the export has ticket numbers or links, `key1`, `link1`, `key2` and `link2` follow.
        """
        scored, text_of = self._scored, self._scored.text_of_row.tolist()
        found, records = list(self._pairs_across() if scored.against else self._pairs_within()), []
        for a, b, probability in found:
            ids, texts = (scored.ids[a], scored.ids[b]), (scored.written[a], scored.written[b])
            reason = scored.reason(text_of[a], text_of[b], probability)
            records.append((*ids, *texts, probability, reason))
        return pd.DataFrame(records, columns=_PAIR_COLUMNS).assign(
            **self._keys_and_links("{}1", [at[0] for at in found], scored.rows),
            **self._keys_and_links("{}2", [at[1] for at in found], scored.against or scored.rows),
        )

    def groups(self) -> list[list[str]]:
        """Each group's ids, the row to keep first."""
        return [[self._scored.ids[row] for row in rows] for rows in self._groups]

    def ask(self, count: int = 15) -> pd.DataFrame:
        """The `count` pairs most worth a verdict. Filled in, the table is one of labels."""
        if count < 1:
            raise ArgumentError(f"Ask for a number of pairs from 1, not {count}.")
        scored, records = self._scored, []
        for a, b in self._lesson.most_worth_asking(count):
            texts = (scored.written[row][:_ASKED_CHARACTERS] for row in (a, b))
            records.append((scored.ids[a], scored.ids[b], *texts, None))
        return pd.DataFrame(records, columns=[*_PAIR_COLUMNS[:4], "is_duplicate"])

    def expected(self) -> Expected | None:
        """The precision and the recall to expect of the groups. None with under 10 verdicts."""
        return self._lesson.expected(self.threshold)

    def save_profile(self, path: str | os.PathLike[str]) -> None:
        """Write what was learned to `path`, as a few numbers in JSON, with no text."""
        if not self._scored.profile.change:
            raise ArgumentError(
                f"Nothing has been learned. Give {argument('labels')} of both kinds, or "
                f"{argument('links')}."
            )
        self._scored.profile.save(Path(path))

    def page(self) -> str:
        """The HTML page for reviewing the groups."""
        return review_page(self._lesson, self.threshold)

    def __repr__(self) -> str:
        surplus = sum(len(rows) - 1 for rows in self._groups)
        summary = (
            f"{surplus:,} of {len(self._scored.rows.ids):,} rows are duplicates, in "
            f"{len(self._groups):,} groups, at the threshold {self.threshold:g}"
        )
        lower = round(self.threshold * _JUST_UNDER, 2)
        pairs = self._scored.likely(lower)[0][len(self._scored.likely(self.threshold)[0]) :]
        numbers = self._scored.group_numbers(self.threshold)
        if count := np.count_nonzero(np.not_equal(*numbers[pairs.T])):
            how = worded(python=f".at({lower:g}).pairs()", command=f"--pairs --threshold {lower:g}")
            summary += f". Pairs just under it, outside the groups: {count:,}. See them with {how}"
        return summary

    @property
    def _scored(self) -> ScoredRows:
        return self._lesson.scored

    @cached_property
    def _groups(self) -> list[list[int]]:
        return self._scored.groups(self.threshold)

    def _pairs_within(self) -> Iterator[tuple[int, int, float]]:
        for first, *copies in map(sorted, self._copies()):
            yield from ((first, copy, 1.0) for copy in copies)
        for texts, probability in zip(*self._scored.likely(self.threshold), strict=True):
            rows = [self._scored.rows_of_text[text] for text in texts]
            if any(self._scored.scope.is_eligible[each[0]] for each in rows):
                a, b = sorted(map(min, rows))
                yield a, b, probability

    def _pairs_across(self) -> Iterator[tuple[int, int, float]]:
        for target, *copies in self._copies():
            yield from ((copy, target, 1.0) for copy in copies)
        for texts, probability in zip(*self._scored.towards_targets(self.threshold), strict=True):
            rows, targets = (self._scored.rows_of_text[text] for text in texts)
            yield from ((row, targets[0], probability) for row in rows)

    def _copies(self) -> list[list[int]]:
        return list(filter(self._scored.is_group, self._scored.rows_of_text))

    def _keys_and_links(self, name: str, rows: list[int], table: Rows) -> dict[str, Any]:
        """Of these rows of `table`, as far as it has any."""
        roles = {role: at for at, role in enumerate(("key", "link")) if role in table.known_fields}
        distinct = set(rows) - {NOBODY} if roles else ()
        known = {row: self._scored.key_and_link(row) for row in distinct}
        return {
            name.format(role): pd.array(
                [known[row][at] if row in known else None for row in rows], "str"
            )
            for role, at in roles.items()
        }

    def _explain(self, matches: Sequence[tuple[int, int]]) -> list[tuple[float, str]]:
        return self._scored.explained(
            self._scored.text_of_row[np.array(matches, int).reshape(-1, 2)]
        )
