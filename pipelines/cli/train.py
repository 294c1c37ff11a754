"""The commands `run`, `tune` and `models`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from askonce.logs import get_logger
from askonce.pipelines.cli.common import AsJson, Scheduler, fail, show, show_json
from askonce.pipelines.cli.study import show_runs
from askonce.pipelines.cli.training_flags import TrainingFlags
from askonce.pipelines.tables.options import ReadOptions

logger = get_logger(__name__)


def run(
    *,
    model: Annotated[
        str,
        Option(
            metavar="M", help="A name, a comma list, a glob, or classical, neural, ours or all."
        ),
    ] = "xgb_char_tfidf",
    flags: TrainingFlags,
    out: Annotated[Path, Option(metavar="DIR", help="Where runs are saved.")] = Path("artifacts"),
    resume: Annotated[
        bool, Option("--resume", help="Go on from the same command's checkpoints and saved runs.")
    ] = False,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """Train models, compare them in one table, and save each."""
    from askonce.features.files import check_writable
    from askonce.pipelines.cluster.connection import cluster_at
    from askonce.pipelines.training.job import Job
    from askonce.pipelines.training.plan import plan_models
    from askonce.pipelines.training.ranks import is_helper
    from askonce.pipelines.training.train import help_to_train, train_models

    plan = plan_models(model, flags.given_settings(), flags.vectors)
    check_writable(out, create=True)
    resources = flags.resources()
    with cluster_at(scheduler) as cluster, resources.limiting_threads():
        job = Job(flags.load_split(reading), resources, out, resume, cluster)
        if is_helper():
            help_to_train(job, plan)
            return
        runs, failures = train_models(job, plan)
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
    flags: TrainingFlags,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """Search a model's settings within the training part, and print the winner's --set flags."""
    from askonce.pipelines.cluster.connection import cluster_at
    from askonce.pipelines.training import tuning
    from askonce.pipelines.training.plan import plan_models

    given = flags.given_settings()
    planned, *others = plan_models(model, given, flags.vectors)
    if others:
        fail(f"tune takes one model, but this names {1 + len(others)}.")
    train, resources = flags.load_split(reading).train, flags.resources()
    fixed = {address.rpartition(".")[2] for address in given}
    with cluster_at(scheduler) as cluster, resources.limiting_threads():
        best = tuning.tune(
            planned, train, resources, halving=search == "halving", fixed=fixed, cluster=cluster
        )
    logger.info("Best log loss: %.4f, by cross-validation on %d pairs", best.log_loss, best.n_pairs)
    winner = [*(flags.settings or []), *(f"{key}={value}" for key, value in best.settings.items())]
    line = shlex.join(part for assignment in winner for part in ("--set", assignment))
    if as_json:
        show_json({"model": planned.name, **vars(best), "flags": line})
    else:
        show(line)


def models(
    settings: Annotated[bool, Option("--settings", help="Add each model's settings.")] = False,
) -> None:
    """List the models' names."""
    from askonce.models.registry import REGISTRY

    for name, entry in REGISTRY.items():
        defaults = {"recipe": "default", **entry.defaults("default")} if settings else {}
        pairs = (f"{key}={value}".replace(" ", "") for key, value in defaults.items())
        show(" ".join([name, *pairs]))
