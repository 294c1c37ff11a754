"""Rows of text from CSV and its kin."""

import codecs
import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from typing import Any

from askonce.errors import DataError, check_choice
from askonce.pipelines.io.tables.limits import MAX_ROWS, check_rows
from askonce.pipelines.io.tables.names import plain_name
from askonce.pipelines.io.tables.options import ReadOptions

logger = logging.getLogger("pipelines")

MAX_CELL_CHARACTERS = 1_000_000
MAX_LINE_CHARACTERS = 20_000_000
QUOTING_ADVICE = "If quotes are ordinary characters in this file, add --quoting none."

Lines = dict[int, tuple[str, ...]]
"""Each row's cells, under the number of the line on which it starts.

The garbage collector passes over tuples of strings, but would keep visiting millions of lists.
"""

SEPARATORS = "\t,;|"
_SAMPLE_LINES = 200
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[\t,;|]*[\r\n]', re.IGNORECASE)


def read_delimited(
    content: bytes, source: str, options: ReadOptions, lone_names: Collection[str] = ()
) -> Lines:
    """Parse strictly, with the separator that gives the most even rows."""
    check_choice("--quoting", options.quoting, ("standard", "none"))
    quoting = csv.QUOTE_NONE if options.quoting == "none" else csv.QUOTE_MINIMAL
    head, text = as_text(content, options).read(MAX_CELL_CHARACTERS), as_text(content, options)
    separator, share = likely_separator(head, quoting)
    if skipped := int(names_its_separator(head)):
        text.readline()
    elif lone_names and share <= 0.5 and separator not in _likely_header(head, lone_names):
        # Most rows and the header lack it, so it is punctuation inside the one column.
        separator = "\x1f"
    dialect = _dialect(_sample(head)[skipped:], separator, quoting)
    reader = csv.reader(_bounded_lines(text), strict=True, **dialect)

    rows: Lines = {}
    line, spanning = 1 + skipped, []
    try:
        for row in reader:
            if row:
                rows[line] = tuple(row)
            if (last := reader.line_num + skipped) > line:
                spanning.append(line)
            if (line := last + 1) > MAX_ROWS:
                check_rows(len(rows))
    except csv.Error as error:
        if "field limit" in str(error):
            raise DataError(f"{cell_too_long(line)} {QUOTING_ADVICE}") from error
        raise DataError(
            f"the record on line {line} has broken quoting ({error}). {QUOTING_ADVICE}"
        ) from error
    if spanning:
        logger.warning(
            "%s: records that span lines: %s, the first on line %d. %s",
            *(source, f"{len(spanning):,}", spanning[0], QUOTING_ADVICE),
        )
    return rows


def _likely_header(head: str, lone_names: Collection[str]) -> str:
    lines = head.splitlines()[:5]
    return next((at for at in lines if plain_name(at.strip('"')) in lone_names), lines[0])


def names_its_separator(head: str) -> bool:
    """Whether the first line is one such as `sep=;`, which is there for Excel."""
    return bool(_SEPARATOR_LINE.match(head))


def likely_separator(head: str, quoting: Any = csv.QUOTE_MINIMAL) -> tuple[str, float]:
    """With the share of the first rows that it splits into the same number of cells."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    if named := _SEPARATOR_LINE.match(head):
        return named[1], 1
    sample = _sample(head)
    evenness = {candidate: _evenness(sample, candidate, quoting) for candidate in SEPARATORS}
    separator = max(evenness, key=evenness.__getitem__)
    return separator, evenness[separator][0]


def as_text(content: bytes, options: ReadOptions) -> io.TextIOWrapper:
    """The content's lines, with their ends as they are."""
    return io.TextIOWrapper(io.BytesIO(content), text_encoding(content, options), newline="")


def text_encoding(head: bytes, options: ReadOptions) -> str:
    """The codec that a byte order mark names, else that of `--encoding`."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-32" if head.startswith(codecs.BOM_UTF32_LE) else "utf-16"
    try:
        "".encode(options.encoding)
    except LookupError as error:
        raise DataError(f"--encoding {options.encoding} is not a text encoding.") from error
    encoding = codecs.lookup(options.encoding).name
    return "utf-8-sig" if encoding == "utf-8" else encoding


def cell_too_long(line: int) -> str:
    """The message for a cell past the limit, in any format."""
    return f"a cell on line {line} is over the limit of {MAX_CELL_CHARACTERS:,} characters."


def _bounded_lines(text: io.TextIOWrapper) -> Iterator[str]:
    """csv checks a cell's length only once it has the whole line, which may be the whole file."""
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS), ""), start=1):
        if len(line) == MAX_LINE_CHARACTERS:
            raise DataError(
                f"line {number} is over the limit of {MAX_LINE_CHARACTERS:,} characters a line, "
                f"and {MAX_CELL_CHARACTERS:,} a cell."
            )
        yield line


def _sample(head: str) -> list[str]:
    return list(islice(io.StringIO(head, newline=""), _SAMPLE_LINES))


def _dialect(lines: list[str], separator: str, quoting: Any) -> dict[str, Any]:
    """If the first row has a space after each separator, as typed files do, that is no text."""
    dialect = {"delimiter": separator, "quoting": quoting}
    cells = next((row[1:] for row in csv.reader(lines, **dialect) if len(row) > 1), [""])
    return dialect | {"skipinitialspace": all(cell.startswith(" ") for cell in cells)}


def _evenness(lines: list[str], separator: str, quoting: Any) -> tuple[float, int]:
    """The share of rows that have the commonest width above 1, and that width."""
    widths = [len(row) for row in csv.reader(lines, **_dialect(lines, separator, quoting)) if row]
    counts = Counter(width for width in widths if width > 1)
    return max(((count / len(widths), width) for width, count in counts.items()), default=(0, 0))
