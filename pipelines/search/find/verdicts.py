"""A user's labels for pairs of an export's rows."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from askonce.features.collection.search import NOBODY
from askonce.features.errors import DataError, InputError
from askonce.features.text.cleaning import copy_key, lines_of, without_templates
from askonce.features.text.strings import normalise
from askonce.logs import get_logger
from askonce.pipelines.search.find.scored import ScoredRows
from askonce.pipelines.tables import columns, headers
from askonce.pipelines.tables.labels import UNLABELLED, parse_labels
from askonce.pipelines.tables.options import ReadOptions
from askonce.pipelines.tables.reading import FindHeader, about, column_text, read_table

logger = get_logger(__name__)

_ID_NAMES = ("id1", "id2")


class Side(NamedTuple):
    """One row, as a label names it: by its id, its text or both."""

    id: str
    text: str


Label = tuple[Side, Side, bool]


class Verdict(NamedTuple):
    """On two rows, by their places."""

    first: int
    second: int
    is_duplicate: bool


def read_labels(source: str, options: ReadOptions) -> list[Label]:
    """A file of labelled pairs, with two texts or `id1` and `id2`, or with both."""

    def find_header(rows: list[list[str]]) -> int | None:
        return 0 if set(_ID_NAMES) <= set(rows[0]) else headers.find_header(rows, given)

    given = columns.parse_columns(options.columns)
    table = read_own_table(source, options, find_header)
    with about(source):
        return labels_in(table, options)


def read_own_table(source: str, options: ReadOptions, find_header: FindHeader) -> pd.DataFrame:
    """Labels and links are UTF-8, whatever the export's encoding is."""
    try:
        return read_table(source, options, find_header)
    except DataError as error:
        if isinstance(error.__cause__, UnicodeError):
            raise DataError(f"{source} is not UTF-8. Save it as CSV UTF-8, or as .xlsx.") from error
        raise


def labels_in(table: pd.DataFrame, options: ReadOptions) -> list[Label]:
    """The table's rows that have a label. Its cells are strings."""
    given = columns.parse_columns(options.columns)
    id_columns = [at for name in _ID_NAMES for at in columns.matching(table, [name])]
    blank = [[""] * len(table)] * 2
    ids = [column_text(table, at) for at in id_columns] if len(id_columns) == 2 else blank
    try:
        texts = [column_text(table, at) for at in columns.question_columns(table, given)]
    except InputError:
        if given or ids is blank:
            raise
        texts = blank
    labels = parse_labels(column_text(table, columns.label_column(table, given)), options.positive)
    return [
        (Side(id1.strip(), text1), Side(id2.strip(), text2), bool(label))
        for id1, id2, text1, text2, label in zip(*ids, *texts, labels, strict=True)
        if label != UNLABELLED
    ]


def located(labels: Sequence[Label], scored: ScoredRows) -> tuple[list[Verdict], list[Label]]:
    """The verdicts on rows, of which a pair's last counts, and the labels that name other rows.

    An id counts only if the label's text, which may be cut short, is its row's: row numbers shift
    from one export to the next.
    """
    if not labels:
        return [], []
    own, ids = len(scored.rows.ids), scored.ids
    of_texts = [*map(copy_key, scored.texts), ""]
    keys = [of_texts[text] for text in scored.text_of_row.tolist()]
    parts = range(own), range(own, len(ids)) or range(own)
    by_id = [{ids[row]: row for row in part} for part in parts]
    by_key = [{keys[row]: row for row in reversed(part)} for part in parts]

    def locate(side: Side, part: int) -> int | None:
        # A spreadsheet's apostrophe, and the ".0" that a column with gaps gives to whole numbers.
        spellings = side.id, side.id.removeprefix("'"), side.id.removesuffix(".0")
        row = next((by_id[part][id] for id in spellings if id in by_id[part]), None)
        # The label has the text as written or, if version 0.1 saved it, as cleaned.
        key, plain = (
            copy_key(without_templates(lines_of(side.text), scored.templates)),
            _plain(side.text),
        )
        starts = () if row is None else (keys[row], _plain(scored.written[row]))
        if not any(start.startswith((key, plain)) for start in starts):
            row = by_key[part].get(key, by_key[part].get(plain))
        return row if row is not None and scored.text_of_row[row] != NOBODY else None

    verdicts: dict[tuple[int, int], bool] = {}
    strays, changed = [], 0
    for first, second, label in labels:
        a, b = locate(first, 0), locate(second, 1)
        if a is None or b is None:
            a, b = locate(second, 0), locate(first, 1)
        if a is None or b is None:
            strays.append((first, second, label))
        elif a != b:
            changed += verdicts.pop((min(a, b), max(a, b)), label) != label
            verdicts[min(a, b), max(a, b)] = label
    if strays:
        logger.warning(
            "Labelled pairs that are not among the rows, and are ignored: %d.", len(strays)
        )
    if changed:
        logger.warning("Pairs that have both labels, of which the last counts: %d.", changed)
    return [Verdict(*rows, label) for rows, label in verdicts.items()], strays


def _plain(text: str) -> str:
    return copy_key(normalise(text))
