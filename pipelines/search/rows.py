"""An export as rows with an id and a text, from a file, a DataFrame or a list of strings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import pandas as pd

from askonce.features.errors import ArgumentError, DataError, argument, worded
from askonce.features.text.cleaning import lines_of, template_lines, without_templates
from askonce.logs import get_logger
from askonce.pipelines.tables import columns, headers
from askonce.pipelines.tables.options import ReadOptions
from askonce.pipelines.tables.reading import about, read_table

logger = get_logger(__name__)

Names = str | Sequence[str] | None

_TITLES = ("title", "subject", "summary", "question")
_BODIES = ("question", "text", "description", "body", "message")
_IDS = ("id", "issueid", "ticketid", "questionid", "postid")


@dataclass(frozen=True)
class Rows:
    """The user's whole table, and each row's id and text. Without an id column, ids are numbers."""

    table: pd.DataFrame
    ids: list[str]
    texts: list[str]
    is_numbered: bool


Questions: TypeAlias = pd.DataFrame | Iterable[str] | Rows


def read_rows(
    source: str,
    options: ReadOptions,
    text: Names = None,
    id: str | None = None,
    lenient: bool = False,
) -> Rows:
    """Read an export. With `lenient`, named columns that it lacks give way to the usual."""
    names = _listed(text) + list(_TITLES + _BODIES if lenient or not text else ())
    table = read_table(source, options, partial(headers.find_text_header, names=names), "text")
    with about(source):
        return _rows_of_table(table, _listed(text), id, lenient, f"{source}: ")


def as_rows(
    data: Questions, text: Names = None, id: str | None = None, lenient: bool = False
) -> Rows:
    """Take what a caller passed."""
    if isinstance(data, Rows):
        return data
    if isinstance(data, pd.DataFrame):
        return _rows_of_table(data, _listed(text), id, lenient)
    if isinstance(data, str) or not isinstance(data, Iterable):
        raise ArgumentError("Give a DataFrame or a list of texts.")
    return _rows_of_table(pd.DataFrame({"text": list(data)}, dtype=object), [], None, lenient)


def clean_texts(
    texts: Sequence[str], known: dict[str, int] | None = None
) -> tuple[list[str], dict[str, int]]:
    """The texts as they are compared, and their template lines together with the `known` ones."""
    rows = list(map(lines_of, texts))
    found = template_lines(rows)
    if found:
        commonest = max(sorted(found), key=found.__getitem__)[:60]
        logger.info("Ignoring %d lines that many rows share, such as %r", len(found), commonest)
    templates = found | (known or {})
    return [without_templates(lines, templates) for lines in rows], templates


def table_of_text(table: pd.DataFrame) -> pd.DataFrame:
    """A caller's DataFrame with strings in its cells, as a file's table has."""
    return table.astype(object).map(_text).astype(object)


def _rows_of_table(
    table: pd.DataFrame, text: list[str], id: str | None, lenient: bool, prefix: str = ""
) -> Rows:
    if lenient:
        text = text if all(columns.has(table, part) for part in text) else []
        id = id if id and columns.has(table, id) else None
    advice = worded(
        python="text=, which takes a name or a list, and id=",
        command="--text COL, which can be repeated, and --id COL",
    )
    texts = [columns.resolve(table, part, advice) for part in text] or _usual_texts(table, advice)
    ids = [columns.resolve(table, id, advice)] if id else _first_of(table, _IDS)
    taken = " and ".join(repr(table.columns[at]) for at in texts)
    named = f"the column {table.columns[ids[0]]!r}" if ids else "the row's number"
    logger.info("%sthe text is %s, and the id is %s", prefix, taken, named)
    cells = zip(*(_cells(table, at) for at in texts), strict=True)
    joined = ["\n".join(filter(None, row)) for row in cells]
    if not ids:
        return Rows(table, [str(number) for number in range(1, len(table) + 1)], joined, True)
    return Rows(table, _checked_ids(_cells(table, ids[0]), joined), joined, False)


def _usual_texts(table: pd.DataFrame, advice: str) -> list[int]:
    title = _first_of(table, _TITLES)
    body = _first_of(table, _BODIES, but=title)
    if not title + body and table.shape[1] != 1:
        fault = "no text column (such as question, title or description)"
        raise columns.ask_for_columns(table, fault, advice)
    return title + body or [0]


def _first_of(table: pd.DataFrame, names: Sequence[str], but: Sequence[int] = ()) -> list[int]:
    return [at for name in names for at in columns.matching(table, [name]) if at not in but][:1]


def _cells(table: pd.DataFrame, position: int) -> list[str]:
    return list(map(_text, table.iloc[:, position].tolist()))


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _checked_ids(cells: list[str], texts: list[str]) -> list[str]:
    """A row with no text, such as a spreadsheet's padding, may lack an id too."""
    ids, first_rows = list(map(str.strip, cells)), {"": 0}
    for number, (id, text) in enumerate(zip(ids, texts, strict=True), start=1):
        if first_rows.setdefault(id, number) != number and (id or lines_of(text)):
            fault = f"the id {id[:80]!r} of row {first_rows[id]} again" if id else "no id"
            raise DataError(
                f"row {number} has {fault}. Each row needs its own: correct it, or choose another "
                f"column with {argument('id')}."
            )
    return ids


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or [])
