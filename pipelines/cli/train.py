"""The commands `run`, `tune` and `models`."""

import ast
import logging
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from pipelines.cli.common import AsJson, Jobs, Scheduler, Seed, Vectors, fail, show, show_json
from pipelines.cli.study import show_runs
from pipelines.options import ReadOptions

logger = logging.getLogger(__name__)

Data = Annotated[
    list[str] | None,
    Option(
        metavar="FILE|quora|sample",
        help="Labelled pairs; repeat it for more. The default is Quora if it is in data/, else "
        "the sample.",
    ),
]
Valid = Annotated[
    str | None, Option(metavar="FILE", help="Pairs for early stopping, not for training.")
]
Test = Annotated[str | None, Option(metavar="FILE", help="Test pairs, instead of 20% of the data.")]
SplitKind = Annotated[
    Literal["random", "disjoint"], Option(help="With disjoint, no question is on both sides.")
]
Limit = Annotated[
    int | None, Option(min=1, metavar="N", help="Train on at most N pairs. The test part stays.")
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="[MODEL.]KEY=VALUE", help="A setting; repeat it for more."),
]


def run(
    *,
    model: Annotated[
        str,
        Option(
            metavar="M", help="A name, a comma list, a glob, or classical, neural, ours or all."
        ),
    ] = "xgb_char_tfidf",
    data: Data = None,
    valid: Valid = None,
    test: Test = None,
    split: SplitKind = "random",
    limit: Limit = None,
    seed: Seed = 0,
    settings: Assignments = None,
    vectors: Vectors = None,
    jobs: Jobs = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where runs are saved.")] = Path("artifacts"),
    resume: Annotated[
        bool, Option("--resume", help="Go on from the same command's checkpoints and saved runs.")
    ] = False,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """Train models, compare them in one table, and save each."""
    from models.entry import Resources
    from pipelines.cluster import cluster_at
    from pipelines.datasets.sources import load_split
    from pipelines.files import check_writable
    from pipelines.plan import plan_models
    from pipelines.training import Job, train_models

    plan = plan_models(model, dict(map(parse_setting, settings or [])), vectors)
    check_writable(out, create=True)
    resources = Resources(seed, jobs or -1, vectors)
    with cluster_at(scheduler) as cluster, resources.limiting_threads():
        parts = load_split(
            data,
            reading,
            test=test,
            valid=valid,
            disjoint=split == "disjoint",
            limit=limit,
            seed=seed,
        )
        runs, failures = train_models(Job(parts, resources, out, resume, cluster), plan)
    if runs:
        show_runs(runs, "json" if as_json else "text")
        logger.info(
            "For curves, importances and mistakes: askonce report %s", shlex.quote(str(out))
        )
    if failures:
        fail(*failures)


def tune(
    *,
    model: Annotated[str, Option(metavar="M", help="One model's name.")],
    search: Annotated[
        Literal["halving", "grid"],
        Option(help="Successive halving, or paper A's full grid on 10% of the training part."),
    ] = "halving",
    data: Data = None,
    valid: Valid = None,
    test: Test = None,
    split: SplitKind = "random",
    limit: Limit = None,
    seed: Seed = 0,
    settings: Assignments = None,
    vectors: Vectors = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """Search a model's settings within the training part, and print the winner's --set flags."""
    from models.entry import Resources
    from pipelines import tuning
    from pipelines.cluster import cluster_at
    from pipelines.datasets.sources import load_split
    from pipelines.plan import plan_models

    given = dict(map(parse_setting, settings or []))
    planned, *others = plan_models(model, given, vectors)
    if others:
        fail(f"tune takes one model, but this names {1 + len(others)}.")
    train = load_split(
        data, reading, test=test, valid=valid, disjoint=split == "disjoint", limit=limit, seed=seed
    ).train
    fixed = {address.rpartition(".")[2] for address in given}
    resources = Resources(seed, jobs or -1, vectors)
    with cluster_at(scheduler) as cluster, resources.limiting_threads():
        best = tuning.tune(
            planned, train, resources, halving=search == "halving", fixed=fixed, cluster=cluster
        )
    logger.info("Best log loss: %.4f, by cross-validation on %d pairs", best.log_loss, best.n_pairs)
    winner = [*(settings or []), *(f"{key}={value}" for key, value in best.settings.items())]
    flags = shlex.join(part for assignment in winner for part in ("--set", assignment))
    if as_json:
        show_json({"model": planned.name, **vars(best), "flags": flags})
    else:
        show(flags)


def models(
    settings: Annotated[bool, Option("--settings", help="Add each model's settings.")] = False,
) -> None:
    """List the models' names."""
    from models.registry import REGISTRY

    for name, entry in REGISTRY.items():
        defaults = {"recipe": "default", **entry.defaults("default")} if settings else {}
        pairs = (f"{key}={value}".replace(" ", "") for key, value in defaults.items())
        show(" ".join([name, *pairs]))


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
