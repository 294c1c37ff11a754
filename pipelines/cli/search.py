"""The commands `find` and `topics`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askonce.logs import get_logger
from askonce.pipelines.cli.common import Effort, Language, Out, Raw, Scheduler, fail, on_cluster
from askonce.pipelines.tables.options import ReadOptions

logger = get_logger(__name__)

Export = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="An export or a table, a .txt file with a question a line, a folder, or -.",
    ),
]
TextColumns = Annotated[
    list[str] | None,
    Option(
        "--text", metavar="COL", help="The text's column; repeat it to join a title and a body."
    ),
]
IdColumn = Annotated[str | None, Option("--id", metavar="COL", help="The id's column.")]
Encoder = Annotated[
    str | None, Option(metavar="NAME|FOLDER", help="Another sentence-transformers model.")
]
Conditions = Annotated[
    list[str] | None,
    Option("--where", metavar="COL=VALUE", help="Only such rows may be matched; also COL!=VALUE."),
]


def find(
    file: Export,
    *,
    text: TextColumns = None,
    id: IdColumn = None,
    against: Annotated[
        str | None, Option(metavar="FILE", help="Match the rows to this file's, not to each other.")
    ] = None,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Score the candidates with this model.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="P", help="The least probability of a match. [default: 0.5]")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="FILE", help="Labelled pairs, which override their scores.")
    ] = None,
    precision: Annotated[
        float | None,
        Option(metavar="P", help="Choose the threshold for this precision on --labels."),
    ] = None,
    within: Annotated[
        list[str] | None, Option(metavar="COL", help="Compare only rows that agree in this column.")
    ] = None,
    where: Conditions = None,
    keep: Annotated[
        str,
        Option(metavar="first|last|oldest|newest|max:COL|min:COL", help="A group's row to keep."),
    ] = "first",
    pairs: Annotated[
        bool, Option("--pairs", help="Write matching pairs instead of groups.")
    ] = False,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", help="A table to write, or a .html page for reviewing the groups."
        ),
    ] = None,
    raw: Raw = False,
    language: Language = "auto",
    effort: Effort = "normal",
    encoder: Encoder = None,
    scheduler: Scheduler = None,
    reading: ReadOptions,
) -> None:
    """Group the duplicate questions of an export."""
    from askonce.pipelines.search.find.duplicates import ADDED_COLUMNS
    from askonce.pipelines.search.find.finder import check_options, find_duplicates
    from askonce.pipelines.search.find.verdicts import read_labels
    from askonce.pipelines.search.rows import read_rows
    from askonce.pipelines.tables.writing import PAGE_EXTENSIONS, Output

    check_options(threshold, precision, keep, where, has_labels=labels is not None)
    destination = Output(output, raw)
    is_page = destination.extension in PAGE_EXTENSIONS
    if is_page and pairs:
        fail("The page shows groups. Write --pairs to a table.")
    for source in (file, against, labels):
        destination.check(source, or_page=True)
    rows = read_rows(file, reading, text, id)
    destination.check_fits(rows.table, added_columns=len(ADDED_COLUMNS))
    # The review page saves its labels as plain UTF-8, whatever the export is.
    of_labels = replace(ReadOptions(), columns=reading.columns, positive=reading.positive)
    with on_cluster(scheduler):
        found = find_duplicates(
            rows,
            against=read_rows(against, reading, text, id, lenient=True) if against else None,
            model=model,
            threshold=threshold,
            labels=read_labels(labels, of_labels) if labels else None,
            precision=precision,
            keep=keep,
            encoder=encoder,
            language=language,
            effort=effort,
            within=within,
            where=where,
        )
        if is_page:
            destination.write_page(found.page())
        else:
            table = found.pairs() if pairs else found.table()
            destination.check_fits(table, added_columns=0)
            destination.write(table)
    logger.info("%r", found)


def topics(
    file: Export,
    *,
    text: TextColumns = None,
    id: IdColumn = None,
    top: Annotated[int | None, Option(metavar="N", help="Only the N largest topics.")] = None,
    rows: Annotated[
        bool, Option("--rows", help="Write the input's rows, each with its topic.")
    ] = False,
    output: Out = None,
    raw: Raw = False,
    language: Language = "auto",
    effort: Effort = "normal",
    encoder: Encoder = None,
    scheduler: Scheduler = None,
    reading: ReadOptions,
) -> None:
    """List the most-asked questions of an export, with their counts."""
    from askonce.pipelines.search import find_topics
    from askonce.pipelines.search.rows import read_rows
    from askonce.pipelines.tables.writing import Output

    destination = Output(output, raw)
    destination.check(file)
    with on_cluster(scheduler):
        found = find_topics(
            read_rows(file, reading, text, id),
            top=top,
            encoder=encoder,
            language=language,
            effort=effort,
        )
    table = found.rows() if rows else found.table()
    destination.check_fits(table, added_columns=0)
    destination.write(table)
    logger.info("%r", found)
