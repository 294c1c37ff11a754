"""Workbooks, Parquet and JSON, each through its own library."""

import datetime
import io
import json
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineError, CalamineWorkbook

from askonce.features.errors import DataError, check_choice
from askonce.features.text.strings import encodable
from askonce.pipelines.tables.delimited import Rows, as_text
from askonce.pipelines.tables.options import ReadOptions
from askonce.pipelines.tables.unpack import check_size

PARQUET_MAGIC = b"PAR1"


def read_workbook(content: bytes, options: ReadOptions) -> Rows:
    """The rows of `--sheet`, or of the only sheet that is a table and not a column of notes."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = workbook.sheet_names
        if options.sheet is not None:
            check_choice("sheet", options.sheet, names)
            names = [options.sheet]
        filled = [sheet for sheet in map(workbook.get_sheet_by_name, names) if sheet.height]
    except CalamineError as error:
        raise DataError(f"it can't be read as a workbook ({error}).") from error
    filled = [sheet for sheet in filled if sheet.width > 1] or filled
    if len(filled) > 1:
        listing = ", ".join(sheet.name for sheet in filled)
        raise DataError(f"it has several sheets ({listing}). Name one with --sheet.")
    return {
        line: [_cell_text(cell) for cell in row]
        for sheet in filled
        for line, row in enumerate(sheet.to_python(), start=(sheet.start or (0,))[0] + 1)
    }


def read_parquet(content: bytes, options: ReadOptions) -> pd.DataFrame:
    """The table with its own column types, so that they are written back as they came."""
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups), options.max_megabytes)
        # Dictionary encoding hides a repeated text's size from the metadata, so count too.
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=500):
            size += batch.nbytes
            check_size(size, options.max_megabytes)
            batches.append(batch)
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"it can't be read as Parquet ({error}).") from error
    table = pa.Table.from_batches(batches, file.schema_arrow).combine_chunks()
    frame = table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def read_json(content: bytes, options: ReadOptions) -> pd.DataFrame:
    """A list of objects, or an object a line. Numbers keep their spelling."""
    lines = as_text(content, options)
    if lines.read(1000).lstrip().startswith("["):
        lines.seek(0)
        records = dict(enumerate(_parse(lines.read(), 1), start=1))
    else:
        lines.seek(0)
        records = {n: _parse(line, n) for n, line in enumerate(lines, start=1) if line.strip()}
    for number, record in records.items():
        if not isinstance(record, dict):
            raise DataError(f"record {number} is not a JSON object with a key for each column.")
    names = dict.fromkeys(name for record in records.values() for name in record)
    columns = {name: [_cell_text(row.get(name)) for row in records.values()] for name in names}
    return pd.DataFrame(columns, index=list(records), dtype=object)


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip(), parse_float=_Decimal, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise DataError(
            f"line {line} is not valid JSON ({getattr(error, 'msg', error)}). Give a list of "
            "objects, or one object a line."
        ) from error


class _Decimal(float):
    """A JSON number that remembers its spelling, so that `1.50` does not become `1.5`."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


def _cell_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case str():
            # JSON can spell half an emoji, which no output format can hold.
            return encodable(value)
        case _Decimal():
            return value.spelling
        case float() if value.is_integer():
            return str(int(value))
        case datetime.date() | datetime.time() | datetime.timedelta():
            return str(value)
        case _:
            return _cell_text(json.dumps(value, ensure_ascii=False))
