"""Read a table by its source's description: each row's id, and whether it is a live question."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from askonce.errors import DataError, argument
from askonce.features.text.parts import parts_of
from askonce.pipelines.io.exports.cells import Column, column_at, column_named, first_column
from askonce.pipelines.io.exports.fields import values_in
from askonce.pipelines.io.exports.lists import as_lists
from askonce.pipelines.io.exports.subjects import replies_among
from askonce.pipelines.io.sources import SOURCES, names_for
from askonce.pipelines.io.sources.description import DUPLICATE, Source
from askonce.pipelines.io.tables import columns
from askonce.pipelines.io.tables.formats import has_arrow_strings
from askonce.pipelines.io.tables.names import plain_name

TextColumn = tuple[str, Iterable[str]]
"""A `Column` whose cells may be too large to copy into a list."""

_REASONS = {
    "duplicate": DUPLICATE,
    "invalid": (
        "invalide?|inválid[oa]|ungültig|cancell?ed|deleted|rejected|"
        # Redmine's translations of "Rejected".
        "odmítnutý|abgewiesen|rechazada|rejeté|rifiutato|afgewezen|odrzucony|rejeitad[oa]|"
        "отклонена|却下|거절|已拒绝|已拒絕"
    ),
    "spam": "spam",
}
# A label may have a scope, as in "Reviewed/Duplicate" and "closed: duplicate".
_SCOPE = r"(?:.*(?:[/:]| - | as ) ?)?\W*"
_CLOSED = frozenset(("closed", "resolved", "solved", "done", "verified"))
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]00?)?|")
_SCIENTIFIC = re.compile(r"(\d)(?:[.,](\d+))?[eE]\+(\d\d)")


def text_columns(table: pd.DataFrame, names: Sequence[str]) -> list[TextColumn]:
    """Those that the table has. An object is no text if its text was found inside it."""
    found: list[TextColumn] = []
    for name in names:
        if any(other.startswith(f"{name}.") for other, _ in found):
            continue
        for at in columns.matching(table, [plain_name(name)]):
            is_large = has_arrow_strings(cells := table.iloc[:, at])
            found.append((str(table.columns[at]), cells) if is_large else column_at(table, at))
        if "." in name and name not in dict(found) and (nested := column_named(table, name)):
            found.append(nested)
    return found


def usual_ids(table: pd.DataFrame, source: Source, others: frozenset[int]) -> Column | None:
    """`others` are the rows that are no questions, which may repeat an id."""
    for name, cells in text_columns(table, names_for("id", source)):
        return name, list(cells)
    for name, cells in text_columns(table, (*names_for("id_if_unique", source), *source.key)):
        ids = [cell.strip() for at, cell in enumerate(cells) if at not in others]
        # Two files that only count their rows would replace each other's in an index.
        is_count = name == "#" and ids == [str(at + 1) for at in range(len(ids))]
        if all(ids) and len(set(ids)) == len(ids) and not is_count:
            return name, list(cells)
    return None


def without_decimals(cells: list[str]) -> list[str]:
    """Whole numbers that pandas or a spreadsheet saved as 1.0, or with all their digits as 2.1E+01.

    >>> without_decimals(["1.0", "", "2.0"]), without_decimals(["1.0", "1.1"])
    (['1', '', '2'], ['1.0', '1.1'])
    """
    are_whole = (_WHOLE_NUMBER.fullmatch(_without_exponent(cell)) for cell in cells)
    if all(map(str.isdecimal, cells)) or not all(are_whole):
        return cells
    whole = [re.split("[.,]", _without_exponent(cell))[0] for cell in cells]
    return whole if len(set(whole)) == len(set(cells)) else cells


def _without_exponent(cell: str) -> str:
    if not (number := _SCIENTIFIC.fullmatch(cell)):
        return cell
    digits, count = number[1] + (number[2] or ""), int(number[3]) + 1
    return digits[:count] if len(digits) >= count and not digits[count:].strip("0") else cell


def check_ids(ids: list[str], texts: list[str], others: frozenset[int]) -> None:
    """A row with no text, such as a spreadsheet's padding, may lack an id too."""
    if rounded := next((id for id in ids if _is_rounded(id)), None):
        raise DataError(
            f"a spreadsheet has rounded its ids, as in {rounded!r}. Use the export as it was "
            f"downloaded, or choose another column with {argument('id')}."
        )
    if all(ids) and len(set(ids)) == len(ids):
        return
    seen = {""}
    for row, (id, text) in enumerate(zip(ids, texts, strict=True)):
        if row in others:
            continue
        if id in seen and (id or parts_of(text).texts):
            fault = f"the id {id[:80]!r} of row {ids.index(id) + 1} again" if id else "no id"
            raise DataError(
                f"row {row + 1} has {fault}. Each row needs its own: correct it, or choose another "
                f"column with {argument('id')}."
            )
        seen.add(id)


def _is_rounded(id: str) -> bool:
    return "+" in id and bool(_SCIENTIFIC.fullmatch(_without_exponent(id)))


def no_questions(table: pd.DataFrame, source: Source) -> dict[str, set[int]]:
    """Each kind, such as answers, and its rows. The marks tell even where the source does not."""
    kinds: dict[str, dict[str, str]] = {}
    for kind, marks in (pair for each in SOURCES for pair in each.no_questions.items()):
        kinds.setdefault(kind, {}).update(marks)
    found = {kind: _marked(table, marks) for kind, marks in kinds.items()}
    if source.has_replies_by_title and (titles := first_column(table, source.title)):
        found.setdefault("replies", set()).update(replies_among(titles[1]))
    return {kind: rows for kind, rows in found.items() if rows}


def closed_as(table: pd.DataFrame, source: Source) -> list[str]:
    """For each row "duplicate", "invalid", "spam" or nothing. Labels count once it is closed."""

    def cells(role: str) -> list[str]:
        column = first_column(table, names_for(role, source))
        return as_lists(column, source)[1] if column else []

    def reasons(cells: list[str]) -> dict[int, str]:
        known = {cell: reason for cell in set(cells) if (reason := _reason_in(cell))}
        return {row: known[cell] for row, cell in enumerate(cells) if cell in known}

    found, states = [""] * len(table), cells("state")
    if labelled := reasons(cells("labels")):
        closed_states = {state for state in set(states) if _CLOSED & values_in(state)}
        dates = cells("closed")
        for row, reason in labelled.items():
            if (dates and dates[row]) or (states and states[row] in closed_states):
                found[row] = reason
    for row, reason in (reasons(states) | reasons(cells("resolution"))).items():
        found[row] = reason
    for reason, marks in source.closed_as.items():
        for row in _marked(table, marks):
            found[row] = reason
    return found


def _reason_in(cell: str) -> str:
    values = [value for value in values_in(cell) if len(value) < 80] if cell else ()
    for reason, words in _REASONS.items() if values else ():
        if any(re.fullmatch(f"{_SCOPE}(?:{words})", value) for value in values):
            return reason
    return ""


def _marked(table: pd.DataFrame, marks: Mapping[str, str]) -> set[int]:
    return {
        row
        for name, pattern in marks.items()
        for _, cells in text_columns(table, [name])
        for row, cell in enumerate(cells)
        if cell and re.fullmatch(pattern, cell, re.IGNORECASE | re.DOTALL)
    }
