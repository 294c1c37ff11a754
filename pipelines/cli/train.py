"""The commands `run`, `models` and `compare`."""

import ast
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from pipelines.cli.common import AsJson, Jobs, Seed, Vectors, fail, show, show_json
from pipelines.options import ReadOptions


def run(
    *,
    model: Annotated[
        str, Option(metavar="M", help="A name, a comma list, a glob, or classical, neural or all.")
    ] = "xgb_char_tfidf",
    data: Annotated[
        list[str] | None,
        Option(
            metavar="FILE|quora|sample",
            help="Labelled pairs; repeat it for more. The default is Quora if it is in data/, "
            "else the sample.",
        ),
    ] = None,
    valid: Annotated[
        str | None, Option(metavar="FILE", help="Pairs for early stopping, not for training.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="Test pairs, instead of 20% of the data.")
    ] = None,
    limit: Annotated[
        int | None, Option(min=1, metavar="N", help="Train on at most N pairs. All are tested.")
    ] = None,
    seed: Seed = 0,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="[MODEL.]KEY=VALUE", help="A setting; repeat it for more."),
    ] = None,
    vectors: Vectors = None,
    jobs: Jobs = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where runs are saved.")] = Path("artifacts"),
    resume: Annotated[
        bool, Option("--resume", help="Go on from the same command's checkpoints and saved runs.")
    ] = False,
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """Train models, compare them in one table, and save each."""
    from joblib import effective_n_jobs
    from threadpoolctl import threadpool_limits

    from features.vector_files import check_vector_source
    from models.entry import Resources
    from pipelines.datasets.sources import load_split
    from pipelines.files import check_writable
    from pipelines.plan import plan_models
    from pipelines.training import Job, train_models

    plan = plan_models(model, dict(map(parse_setting, settings or [])))
    if vectors is not None:
        check_vector_source(vectors)
    check_writable(out, create=True)
    split = load_split(data, reading, test=test, valid=valid, limit=limit, seed=seed)
    resources = Resources(seed, jobs or -1, vectors)
    with threadpool_limits(effective_n_jobs(resources.jobs)):
        runs, failures = train_models(Job(split, resources, out, resume), plan)
    if runs:
        _show_runs(runs, "json" if as_json else "text")
    if failures:
        fail(*failures)


def models(
    settings: Annotated[bool, Option("--settings", help="Add each model's settings.")] = False,
) -> None:
    """List the models' names."""
    from models.registry import REGISTRY

    for name, entry in REGISTRY.items():
        defaults = {"recipe": "default", **entry.defaults("default")} if settings else {}
        pairs = (f"{key}={value}".replace(" ", "") for key, value in defaults.items())
        show(" ".join([name, *pairs]))


def compare(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Saved runs.")] = Path("artifacts"),
    form: Annotated[Literal["text", "md", "csv", "json"], Option("--format")] = "text",
) -> None:
    """Print the table from saved runs, one for each test set."""
    from pipelines.artifacts import read_runs

    _show_runs(read_runs(folder), form)


def parse_setting(assignment: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`. A value is a number, a comma list, true, false or none; else text.

    >>> dict(map(parse_setting, ["ngram_range=2,4", "max_depth=none", "recipe=paper"]))
    {'ngram_range': (2, 4), 'max_depth': None, 'recipe': 'paper'}
    """
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not key or not equals:
        fail(f"--set takes KEY=VALUE, not {assignment!r}.")
    try:
        value = ast.literal_eval(text.capitalize())
    except (ValueError, SyntaxError):
        return key, text
    return key, value if value is None or isinstance(value, int | float | tuple | list) else text


def _show_runs(runs: list[Any], form: str) -> None:
    import pandas as pd

    from pipelines.datasets.writing import Output
    from pipelines.evaluation import table

    groups = table.by_test_set(runs)
    rows = [table.as_row(run) for group in groups for run in group]
    if form == "json":
        show_json(rows)
    elif form == "csv":
        Output().write(pd.DataFrame(rows, dtype=object))
    else:
        draw = table.as_markdown if form == "md" else table.as_text
        show("\n\n".join(draw(table.tabulate(group)) for group in groups))
