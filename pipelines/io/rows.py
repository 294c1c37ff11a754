"""An export as rows with an id and a text, from a file, a DataFrame or a list of strings."""

import logging
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from askonce.errors import ArgumentError, DataError, for_caller
from askonce.files import PRIVATE, Permissions
from askonce.pipelines.io.exports import roles
from askonce.pipelines.io.exports.cells import (
    Column,
    chosen_column,
    column_named,
    first_column,
    given_column,
    has_column,
    text_of,
)
from askonce.pipelines.io.exports.dates import dates_in
from askonce.pipelines.io.exports.fields import CLOSED_AS, FIELDS, key_in, link_in
from askonce.pipelines.io.exports.lists import as_lists, names_in
from askonce.pipelines.io.exports.loader import read_export
from askonce.pipelines.io.exports.recognition import source_of
from askonce.pipelines.io.exports.texts import texts_of
from askonce.pipelines.io.links.own import link_file_beside, links_of
from askonce.pipelines.io.links.types import Link
from askonce.pipelines.io.replies.pages import Gap
from askonce.pipelines.io.replies.records import TEXT_NAMES
from askonce.pipelines.io.sources import TABLE, names_for
from askonce.pipelines.io.sources.description import Source
from askonce.pipelines.io.tables import columns
from askonce.pipelines.io.tables.names import plain_name
from askonce.pipelines.io.tables.options import ReadOptions
from askonce.pipelines.io.tables.reading import about

logger = logging.getLogger("pipelines")

Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Rows:
    """The user's whole table, and each row's id and text. Without an id column, ids are numbers."""

    table: pd.DataFrame
    ids: list[str]
    texts: list[str]
    """Empty for a row that is no question."""
    is_numbered: bool
    no_questions: frozenset[int] = frozenset()
    """The places of pull requests, answers and replies."""
    gap: Gap | None = None
    """What says that the export lacks rows."""
    untitled: frozenset[int] = frozenset()
    """The places of the rows whose title is empty, so that their text starts with their body."""
    readers: Permissions | None = None
    """Of the file that they were read from."""
    source: Source = TABLE
    link_file: Path | None = None
    """The file beside the export that has its links."""
    written_ids: Mapping[str, str] = field(default_factory=dict)
    """For an id such as 1, the 1.0 that the export has. An older index stored that."""

    @cached_property
    def known_fields(self) -> dict[str, Column]:
        """What an index stores, by role: those of `FIELDS` that the table has, and `closed_as`."""
        found = {role: self._in_role(role) for role in FIELDS}
        if (link := found["link"]) and not any(at.startswith(("http", "/")) for at in link[1]):
            found["link"] = None
        if key := found["key"]:
            keys = roles.without_decimals(key[1])
            # A column of this name that repeats, or is the id, is no ticket's number.
            is_key = keys != self.ids and len(set(keys)) >= len(keys) / 2
            found["key"] = (key[0], keys) if is_key else None
        if state := found["state"]:
            found["state"] = as_lists(state, self.source)
        if component := found["component"]:
            found["component"] = as_lists(component, self.source) if self.components else None
        if any(self.closed_as):
            found[CLOSED_AS] = CLOSED_AS, self.closed_as
        return {role: column for role, column in found.items() if column}

    @cached_property
    def closed_as(self) -> list[str]:
        """For each row "duplicate", "invalid" or "spam" if it was closed as that, else empty."""
        return roles.closed_as(self.table, self.source)

    @cached_property
    def components(self) -> list[str] | None:
        """Each row's component or category, with commas between several. None without any."""
        return self._names("component")

    @cached_property
    def types(self) -> list[str] | None:
        """Each row's type, such as Bug. None without any."""
        return self._names("type")

    @cached_property
    def own_links(self) -> list[Link]:
        """The source's duplicate links, as (duplicate, original), each by its `link_names`.

        `find.links.linked_rows` gives them as places among the rows.
        """
        if not (self.source.duplicate_links or self.link_file):
            return []
        return links_of(self.table, self.source, self.link_names, self.link_file)

    @cached_property
    def link_names(self) -> list[str]:
        """What the source's own links call each row: its key in Jira, and mostly its id."""
        column = first_column(self.table, (*self.source.linked_by, *self.source.id))
        return roles.without_decimals([at.strip() for at in column[1]]) if column else self.ids

    def dates(self, column: str | None = None) -> pd.Series | None:
        """When each row was created, or its date in `column`: in UTC, by place, and NaT if empty.

        None if the export has no such dates. Ones that can't be read raise `DataError`.
        """
        found = self.column(column) if column else self._in_role("created")
        return dates_in(*found) if found and any(found[1]) else None

    def column(self, name: str) -> Column:
        """By its name or position, or by a role such as state, created, component or type."""
        role = plain_name(name)
        found = column_named(self.table, name) or self.known_fields.get(role)
        if not found and role in ("component", "type", "labels", "resolution"):
            found = self._in_role(role)
        if not found and role == plain_name(CLOSED_AS):
            found = CLOSED_AS, self.closed_as
        return found or chosen_column(self.table, name)

    def column_of_lists(self, name: str) -> Column:
        """The same for conditions to read: "bug,spam" is a list, and a code has its meaning too."""
        return as_lists(self.column(name), self.source)

    def key_and_link(self, row: int) -> tuple[str, str]:
        """Either may be empty."""
        fields = {role: cells[row] for role, (_, cells) in self.known_fields.items()}
        return key_in(fields), link_in(fields)

    def refuse_removals(self, force: bool) -> None:
        """A row that a partial export lacks may be on another page."""
        if self.gap and (self.gap.is_certain or not force):
            raise _not_whole(self.gap)

    def _in_role(self, role: str) -> Column | None:
        return first_column(self.table, names_for(role, self.source))

    def _names(self, role: str) -> list[str] | None:
        column = self._in_role(role)
        return list(map(names_in, column[1])) if column and any(column[1]) else None


Questions: TypeAlias = pd.DataFrame | Iterable[str] | Rows


def read_rows(
    source: str,
    options: ReadOptions,
    text: Names = None,
    id: str | None = None,
    lenient: bool = False,
    whole: bool = False,
) -> Rows:
    """Read an export. With `lenient`, named columns that it lacks give way to the usual.

    One that lacks pages is refused with `whole`, and else brings a notice.
    """
    names = listed(text) + list(TEXT_NAMES if lenient or not text else ())
    gaps: list[Gap] = []
    with about(source):
        table = read_export(source, options, names, gaps.append)
        rows = _rows_of_table(table, listed(text), id, lenient, source)
        if len(table) in rows.source.row_limits:
            cause = f"it has {len(table):,} rows, which is where {rows.source.name} cuts one off"
            gaps.append(Gap(cause, is_certain=False))
        gap = max(gaps, key=lambda each: each.is_certain, default=None)
        if gap and gap.is_certain and whole:
            raise _not_whole(gap)
    if gap:
        logger.warning("%s: %s.", source, gap)
    link_file = link_file_beside(source, rows.source)
    return replace(rows, gap=gap, readers=_readers_of(source), link_file=link_file)


def as_rows(
    data: Questions, text: Names = None, id: str | None = None, lenient: bool = False
) -> Rows:
    """Take what a caller passed."""
    if isinstance(data, Rows):
        return data
    if isinstance(data, pd.DataFrame):
        return _rows_of_table(data, listed(text), id, lenient)
    if isinstance(data, str) or not isinstance(data, Iterable):
        raise ArgumentError("Give a DataFrame or a list of texts.")
    return _rows_of_table(pd.DataFrame({"text": list(data)}, dtype=object), [], None, lenient)


def table_of_text(table: pd.DataFrame) -> pd.DataFrame:
    """A caller's DataFrame with strings in its cells, as a file's table has."""
    return table.astype(object).map(text_of).astype(object)


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or [])


def _readers_of(source: str) -> Permissions:
    try:
        return Permissions.of(sys.stdin.fileno() if source == "-" else Path(source))
    except (OSError, ValueError):
        return Permissions(PRIVATE, 0, is_stream=True)


def _not_whole(gap: Gap) -> DataError:
    force = for_caller(python="force=True", command="--force")
    return DataError(
        f"{gap}. Nothing was changed. Export every page, or store these rows with `index add`, "
        "which removes none." + f" If it is whole, give {force}." * (not gap.is_certain)
    )


def _rows_of_table(
    table: pd.DataFrame, text: list[str], id: str | None, lenient: bool, path: str = ""
) -> Rows:
    if lenient:
        text = text if all(has_column(table, part) for part in text) else []
        id = id if id and has_column(table, id) else None
    advice = for_caller(
        python="text=, which takes a name or a list, and id=",
        command="--text COL, which can be repeated, and --id COL",
    )
    source, prefix = source_of(table), path and f"{path}: "
    others = _no_questions(table, source, prefix)
    texts, taken, untitled = texts_of(table, source, text, others, advice)
    if path and len(table) > len(others) and not any(map(str.strip, texts)):
        raise columns.ask_for_columns(table, f"the text, {taken}, is empty in every row", advice)
    column = given_column(table, id, advice) if id else roles.usual_ids(table, source, others)
    named = f"the column {column[0]!r}" if column else "the row's number"
    logger.info("%sread as %s: the text is %s, and the id is %s", prefix, source.name, taken, named)
    if column:
        written = list(map(str.strip, column[1]))
        roles.check_ids(ids := roles.without_decimals(written), texts, others)
    else:
        ids = written = list(map(str, range(1, len(table) + 1)))
    return Rows(
        table,
        ids,
        texts,
        is_numbered=not column,
        no_questions=others,
        untitled=untitled,
        source=source,
        written_ids={} if ids is written else dict(zip(ids, written, strict=True)),
    )


def _no_questions(table: pd.DataFrame, source: Source, prefix: str) -> frozenset[int]:
    marked = roles.no_questions(table, source)
    for kind, places in marked.items():
        logger.warning("%s%s, which match nothing: %s.", prefix, kind, f"{len(places):,}")
    return frozenset().union(*marked.values())
