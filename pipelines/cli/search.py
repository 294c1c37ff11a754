"""The commands `find`, `topics` and `index`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from askonce.logs import get_logger
from askonce.pipelines.cli.common import AsJson, Out, Raw, Scheduler, fail, show, show_json
from askonce.pipelines.tables.options import ReadOptions

logger = get_logger(__name__)

Export = Annotated[
    str, Argument(metavar="FILE", help="A table, a .txt file with a question a line, or -.")
]
Index = Annotated[Path, Argument(metavar="INDEX", help="The index's file.")]
TextColumns = Annotated[
    list[str] | None,
    Option(
        "--text", metavar="COL", help="The text's column; repeat it to join a title and a body."
    ),
]
IdColumn = Annotated[str | None, Option("--id", metavar="COL", help="The id's column.")]
Encoder = Annotated[
    str | None, Option(metavar="NAME|FOLDER", help="An ONNX sentence encoder instead of the usual.")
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
    keep: Annotated[Literal["first", "last"], Option(help="A group's row to keep.")] = "first",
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
    encoder: Encoder = None,
    scheduler: Scheduler = None,
    reading: ReadOptions,
) -> None:
    """Group the duplicate questions of an export."""
    from askonce.pipelines.cluster.connection import cluster_at
    from askonce.pipelines.search.find.duplicates import ADDED_COLUMNS
    from askonce.pipelines.search.find.finder import check_options, find_duplicates
    from askonce.pipelines.search.find.verdicts import read_labels
    from askonce.pipelines.search.rows import read_rows
    from askonce.pipelines.tables.writing import PAGE_EXTENSIONS, Output

    check_options(threshold, precision, keep, has_labels=labels is not None)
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
    with cluster_at(scheduler):
        found = find_duplicates(
            rows,
            against=read_rows(against, reading, text, id, lenient=True) if against else None,
            model=model,
            threshold=threshold,
            labels=read_labels(labels, of_labels) if labels else None,
            precision=precision,
            keep=keep,
            encoder=encoder,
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
    encoder: Encoder = None,
    scheduler: Scheduler = None,
    reading: ReadOptions,
) -> None:
    """List the most-asked questions of an export, with their counts."""
    from askonce.pipelines.cluster.connection import cluster_at
    from askonce.pipelines.search import find_topics
    from askonce.pipelines.search.rows import read_rows
    from askonce.pipelines.tables.writing import Output

    destination = Output(output, raw)
    destination.check(file)
    with cluster_at(scheduler):
        found = find_topics(read_rows(file, reading, text, id), top=top, encoder=encoder)
    table = found.rows() if rows else found.table()
    destination.check_fits(table, added_columns=0)
    destination.write(table)
    logger.info("%r", found)


def add(
    index: Index,
    file: Export,
    *,
    text: TextColumns = None,
    id: IdColumn = None,
    encoder: Encoder = None,
    reading: ReadOptions,
) -> None:
    """Store a file's rows. A known id is replaced."""
    from askonce.pipelines.search import QuestionIndex
    from askonce.pipelines.search.rows import read_rows

    QuestionIndex(index, encoder).add(read_rows(file, reading, text, id))


def remove(index: Index, ids: Annotated[list[str], Argument(metavar="ID...")]) -> None:
    """Remove rows by their ids."""
    from askonce.pipelines.search import QuestionIndex

    QuestionIndex(index).remove(ids)


def query(
    index: Index,
    question: Annotated[str | None, Argument(metavar="[TEXT]", help="A new question.")] = None,
    *,
    file: Annotated[
        str | None, Option("--file", metavar="FILE", help="Ask for each row of this file instead.")
    ] = None,
    top: Annotated[int, Option(metavar="K", help="Matches for each question.")] = 5,
    text: TextColumns = None,
    id: IdColumn = None,
    output: Out = None,
    raw: Raw = False,
    as_json: AsJson = False,
    encoder: Encoder = None,
    reading: ReadOptions,
) -> None:
    """List the stored questions that are most likely to ask the same, best first."""
    from askonce.pipelines.search import Match, QuestionIndex
    from askonce.pipelines.tables.writing import Output

    if (question is None) == (file is None) or (as_json and output):
        fail("Give either TEXT or --file FILE, and either --json or -o OUT or neither.")
    destination, stored = Output(output, raw), QuestionIndex(index, encoder)
    for source in (file, str(index)):
        destination.check(source)
    names = list(Match.__annotations__)
    if file is None:
        records = list(map(asdict, stored.query(question or "", top)))
    else:
        from askonce.pipelines.search.rows import read_rows

        rows, names = read_rows(file, reading, text, id), ["query_id", "query", *names]
        answers = zip(rows.ids, rows.texts, stored.query_many(rows.texts, top), strict=True)
        records = [
            {"query_id": asking, "query": asked, **asdict(match)}
            for asking, asked, matches in answers
            for match in matches
        ]
    if as_json:
        show_json(records)
    else:
        destination.write_records(names, [list(record.values()) for record in records])


def info(index: Index, as_json: AsJson = False) -> None:
    """Say what an index holds."""
    from askonce.pipelines.search import QuestionIndex

    facts = QuestionIndex(index).info()
    if as_json:
        show_json(facts)
    else:
        show("\n".join(f"{name:15} {value}" for name, value in facts.items()))
