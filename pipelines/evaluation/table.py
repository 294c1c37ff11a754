"""The comparison table: runs beside the published figures, one table for each test set."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

from pipelines.artifacts import Run
from pipelines.evaluation import published

WIDTH = 100

Row = dict[str, Any]


def _decimals(places: int) -> Callable[[float], str]:
    return lambda value: f"{value:.{places}f}".removeprefix("0")


def _duration(seconds: float) -> str:
    if seconds < 600:
        return f"{max(seconds, 1):.0f}s"
    return f"{seconds / 60:.0f}m" if seconds < 36_000 else f"{seconds / 3600:.0f}h"


# Each published figure follows our figure of the same kind.
_COLUMNS: list[tuple[str, str, Callable[[Any], str]]] = [
    ("accuracy", "Acc.", _decimals(4)),
    ("published_accuracy", "Paper", _decimals(4)),
    ("f1_macro", "Macro F1", _decimals(4)),
    ("published_f1_macro", "Paper", _decimals(4)),
    ("f1", "Dup. F1", _decimals(4)),
    ("published_f1", "Paper", _decimals(4)),
    ("precision", "Prec", _decimals(3)),
    ("recall", "Rec.", _decimals(3)),
    ("log_loss", "Log loss", _decimals(3)),
    ("fit_seconds", "Fit time", _duration),
    ("n_train", "Train pairs", "{:,}".format),
    ("published_n_train", "Paper", lambda count: f"{count / 1000:.0f}k"),
]


@dataclass(frozen=True)
class Table:
    """The text of one table, whatever it is drawn with."""

    title: str
    header: list[str]
    body: list[list[str]]
    legend: list[str]


def as_row(run: Run) -> Row:
    """A run's figures, flat, for JSON and CSV."""
    paper = _published(run)
    return {
        "model": run.model,
        **run.metrics,
        "n_train": run.n_train,
        "fit_seconds": run.fit_seconds,
        **{
            f"published_{key}": getattr(paper, key, None)
            for key in ("accuracy", "f1_macro", "f1", "n_train")
        },
        "setup": run.setup,
        "test_set": run.data.test_fingerprint,
        "artifact": str(run.folder),
    }


def by_test_set(runs: Sequence[Run]) -> list[list[Run]]:
    """Runs that can be compared, best first. Figures from different test pairs can't be."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.data.test_fingerprint, []).append(run)
    return [sorted(group, key=lambda run: -run.metrics["accuracy"]) for group in groups.values()]


def tabulate(runs: Sequence[Run]) -> Table:
    """The table of runs that share a test set."""
    setups = list(dict.fromkeys(run.setup for run in runs))
    marks = {
        setup: ascii_lowercase[at] if at < len(ascii_lowercase) else str(at + 1)
        for at, setup in enumerate(setups)
    }
    rows = [as_row(run) | {"model": f"{run.model} {marks[run.setup]}"} for run in runs]
    rows.append({"model": "majority class", **runs[0].data.majority_class})
    columns = [column for column in _COLUMNS if any(row.get(column[0]) is not None for row in rows)]
    body = [
        [row["model"]]
        + ["" if row.get(key) is None else show(row[key]) for key, _, show in columns]
        for row in rows
    ]
    papers = sorted({paper.paper for paper in map(_published, runs) if paper})
    legend = [f"{mark}: {setup}" for setup, mark in marks.items()]
    legend += [published.LEGENDS[paper] for paper in papers]
    title = f"{runs[0].metrics['n_test']:,} test pairs: {runs[0].data.test_name}"
    return Table(title, ["Model"] + [heading for _, heading, _ in columns], body, legend)


def as_text(table: Table) -> str:
    """For a terminal of `WIDTH` columns. A heading of two words takes two lines."""
    upper, lower = zip(*(heading.rpartition(" ")[::2] for heading in table.header), strict=True)
    widths = [max(map(len, column)) for column in zip(upper, lower, *table.body, strict=True)]
    gap = "  " if sum(widths) + 2 * (len(widths) - 1) <= WIDTH else " "
    rule = ["-" * width for width in widths]
    grid = [
        gap.join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in (upper, lower, rule, *table.body)
    ]
    prose = (table.title, *table.legend)
    title, *legend = (textwrap.fill(line, WIDTH, break_on_hyphens=False) for line in prose)
    return "\n".join([title, "", *grid, "", *legend])


def as_markdown(table: Table) -> str:
    """For a page of docs."""
    rule = [":--"] + ["--:"] * (len(table.header) - 1)
    grid = ["| " + " | ".join(cells) + " |" for cells in (table.header, rule, *table.body)]
    return "\n".join([table.title, "", *grid, "", *(f"- {line}" for line in table.legend)])


def _published(run: Run) -> published.Published | None:
    return published.lookup(run.model, run.details) if run.data.from_quora else None
