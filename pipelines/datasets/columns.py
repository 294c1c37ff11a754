"""Find a pair file's header, its two question columns and its label column."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from features.errors import InputError
from pipelines.datasets.labels import standard_label
from pipelines.datasets.tables import column_text

_QUESTION_NAMES = [
    (stem + first, stem + second)
    for stem in ("question", "q", "sentence", "text")
    for first, second in ("12", "ab")
]
_LABEL_NAMES = ("isduplicate", "duplicate", "label", "similar")
_PAIR_ADVICE = "--columns A,B[,LABEL]"
_TITLE_ROWS = 50
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,]*\s*")
_LIKE_A_NAME = re.compile(r"\s*([\w#()./-]+ ?){0,3}\s*")


def parse_columns(flag: str | None) -> list[str]:
    """The two or three parts of `--columns`, or none."""
    parts = [] if flag is None else [part.strip() for part in flag.split(",")]
    if flag is not None and (len(parts) not in (2, 3) or not all(parts)):
        raise InputError(f"--columns takes A,B or A,B,LABEL, as names or positions, not {flag!r}.")
    return parts


def find_header(rows: list[list[str]], given: Sequence[str]) -> int | None:
    """The first row that names the questions; else the first full one, unless it is data."""
    named = [part for part in given[:2] if not part.isdecimal()]
    wanted = [tuple(map(_plain, named))] if named else _QUESTION_NAMES
    for position, row in enumerate(rows[:_TITLE_ROWS]):
        names = set(map(_plain, row))
        if any(names.issuperset(pair) for pair in wanted):
            return position
    return _first_full_row(rows)


def find_text_header(rows: list[list[str]], names: Sequence[str]) -> int | None:
    """The same for an export, whose header may name just one text column."""
    wanted = {_plain(name) for name in names if not name.isdecimal()}
    widest_above = 0
    for position, row in enumerate(rows[:_TITLE_ROWS]):
        # Under a row as full as its own, a cell that says "Question" is a ticket's type.
        if (filled := sum(map(bool, row))) > widest_above and wanted & set(map(_plain, row)):
            return position
        widest_above = max(widest_above, filled)
    if widest_above == 1:
        return 0 if re.fullmatch(r"[A-Za-z_]+", rows[0][0].strip()) else None
    return _first_full_row(rows)


def question_columns(table: pd.DataFrame, given: Sequence[str]) -> tuple[int, int]:
    """The positions, from 0, of the two questions."""
    if given:
        first, second = (resolve(table, part) for part in given[:2])
        if first == second:
            raise InputError("--columns names one column for both questions.")
        return first, second
    if is_headerless(table):
        return _headerless_questions(table)
    found = [
        (first, second)
        for names in _QUESTION_NAMES
        for first in matching(table, names[:1])
        for second in matching(table, names[1:])
    ]
    if len(found) != 1:
        fault = "several columns could be the questions" if found else "no question columns"
        raise ask_for_columns(table, f"{fault} (such as question1 and question2)")
    return found[0]


def label_column(table: pd.DataFrame, given: Sequence[str]) -> int:
    """The position, from 0, of the label."""
    if len(given) == 3:
        return resolve(table, given[2])
    if is_headerless(table):
        found = _binary_columns(_distinct_cells(table))
    else:
        found = matching(table, _LABEL_NAMES)
    if len(found) != 1:
        fault = "several columns could be the label" if found else "no label column"
        raise ask_for_columns(table, f"{fault} (such as is_duplicate)")
    return found[0]


def is_headerless(table: pd.DataFrame) -> bool:
    """Whether the reader had to number the columns."""
    return isinstance(table.columns, pd.RangeIndex)


def _first_full_row(rows: list[list[str]]) -> int | None:
    usual_width = Counter(map(len, rows)).most_common(1)[0][0]
    for position, row in enumerate(rows[:_TITLE_ROWS]):
        if len(row) == usual_width and sum(map(bool, row)) > 1:
            return position if _heads(row, rows[position + 1 :]) else None
    return 0


def _plain(name: str) -> str:
    return re.sub(r"[\s_.\ufeff-]+", "", name.casefold())


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or standard_label(cell) is not None


def _heads(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is a header: by a column of numbers or labels, else by its short names."""
    for position, cell in enumerate(row):
        cells = {other[position] for other in below if len(other) > position} - {""}
        if not cell or not cells:
            continue
        if all(map(_NUMBER.fullmatch, cells)):
            return not _NUMBER.fullmatch(cell)
        if len(cells) <= 2 and cell in cells:
            return False
    return all(len(cell) <= 40 and _LIKE_A_NAME.fullmatch(cell) for cell in row)


def matching(table: pd.DataFrame, names: Sequence[str]) -> list[int]:
    """The positions of the columns with these plain names: lower case, with no spaces."""
    return [position for position, name in enumerate(table.columns) if _plain(str(name)) in names]


def has(table: pd.DataFrame, part: str) -> bool:
    """Whether a name or a position from 1 fits some column."""
    return (
        int(part) <= table.shape[1] if part.isdecimal() else bool(matching(table, [_plain(part)]))
    )


def resolve(table: pd.DataFrame, part: str, advice: str = _PAIR_ADVICE) -> int:
    """The position of the column that a user gave by name, or by position from 1."""
    if part.isdecimal() and 1 <= int(part) <= table.shape[1]:
        return int(part) - 1
    exact = [position for position, name in enumerate(table.columns) if name == part]
    found = exact or matching(table, [_plain(part)])
    if len(found) != 1:
        raise ask_for_columns(
            table, f"{'more than one' if found else 'no'} column {part!r}", advice
        )
    return found[0]


def _distinct_cells(table: pd.DataFrame) -> list[set[str]]:
    return [set(column_text(table, position)) - {""} for position in range(table.shape[1])]


def _binary_columns(columns: list[set[str]]) -> list[int]:
    return [
        position
        for position, cells in enumerate(columns)
        if cells and all(standard_label(cell) is not None for cell in cells)
    ]


def _headerless_questions(table: pd.DataFrame) -> tuple[int, int]:
    columns = _distinct_cells(table)
    texts = [at for at, cells in enumerate(columns) if not all(map(_is_value, cells))]
    labels = _binary_columns(columns)
    if (len(texts), len(labels)) != (2, 1):
        raise ask_for_columns(table, "no header, and not just two text columns and a 0/1 column")
    return texts[0], texts[1]


def ask_for_columns(table: pd.DataFrame, fault: str, advice: str = _PAIR_ADVICE) -> InputError:
    """An error that lists the columns to choose from."""
    shown = table.iloc[0] if is_headerless(table) and len(table) else table.columns
    listing = ", ".join(f"{at} {str(name)[:40]!r}" for at, name in enumerate(shown[:40], start=1))
    return InputError(f"{fault}. Its columns: {listing}. Choose with {advice}.")
