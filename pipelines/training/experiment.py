"""`askonce.run`: from labelled pairs to saved models and their table."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from numbers import Integral
from pathlib import Path
from typing import Any

from askonce.features.errors import ArgumentError, InputError, argument, check_choice
from askonce.features.files import check_writable
from askonce.logs import get_logger
from askonce.models.entry import Resources
from askonce.pipelines.artifacts.loading import load_model
from askonce.pipelines.cluster.connection import cluster_at
from askonce.pipelines.datasets.folds import splits_in_folds
from askonce.pipelines.datasets.sources import Source, load_pairs, load_split
from askonce.pipelines.evaluation.results import Results
from askonce.pipelines.tables.options import ReadOptions
from askonce.pipelines.training.design import Design
from askonce.pipelines.training.job import Job
from askonce.pipelines.training.leaks import check_start
from askonce.pipelines.training.plan import Start, plan_models
from askonce.pipelines.training.ranks import is_helper
from askonce.pipelines.training.train import help_to_train, train_models

logger = get_logger(__name__)

DEFAULT_MODEL = "xgb_char_tfidf"


def run(
    models: Any = None,
    data: Source | Sequence[Source] | None = None,
    *,
    test: Source | None = None,
    valid: Source | None = None,
    split: str = "random",
    cv: int | None = None,
    precision: float | None = None,
    refit: bool = False,
    from_run: str | os.PathLike[str] | None = None,
    limit: int | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    vectors: str | None = None,
    jobs: int = -1,
    out: str | os.PathLike[str] = "artifacts",
    resume: bool = False,
    scheduler: str | None = None,
    **reading: Any,
) -> Results:
    """Train models, measure them on the same pairs, and save each.

    Args:
        models: Names as `--model` takes them, such as "baselines,xgb_*". Or your own: an unfitted
            classifier of two text columns, a function that makes one, or an `Entry`. Or a list of
            such, or a dict that names them. By default `from_run`'s model, else xgb_char_tfidf.
        data: Labelled pairs: a DataFrame, a file, "quora" or "sample"; or a list of such.
        test: Test pairs, instead of a held-out 20%.
        valid: Pairs on which networks stop early, and a threshold is chosen.
        split: "random", or "disjoint" for no question on both sides.
        cv: Measure on all the pairs, out of so many folds. The last fold's model is saved.
        precision: Give each model the lowest threshold that is likely to keep this precision.
        refit: Save a model that is trained on all the pairs. The figures stay the held-out ones.
        from_run: A saved run of `fusion`, an XGBoost model or a network, to go on from.
        limit: Train on at most so many pairs.
        seed: The same seed gives the same figures.
        settings: As for `--set`: {"max_depth": 4, "fusion.start": "cosine"}.
        vectors: Pretrained word vectors, as a file or a gensim download name.
        jobs: Threads; -1 is all cores.
        out: The folder in which runs are saved.
        resume: Go on from the same call's checkpoints and saved runs.
        scheduler: The address of a Dask scheduler for the heavy work.
        **reading: How the pairs are read: `columns`, `positive`, `encoding`, `quoting`, `sheet`
            and `max_megabytes`.

    Raises:
        InputError: No model could be trained. If only some fail, `Results.failures` says why.
    """
    _check_options(split, cv, precision, limit, has_test=test is not None)
    options, start = read_options(reading), _start(from_run)
    if models is None:
        models = start.run.model if start else DEFAULT_MODEL
    plan = plan_models(models, settings or {}, vectors, start)
    check_writable(root := Path(out), create=True)
    resources = Resources(seed, jobs, vectors)
    sources: Any = data if data is None or isinstance(data, list | tuple) else [data]
    with cluster_at(scheduler) as cluster, resources.limiting_threads():
        if cv:
            pairs, held = load_pairs(sources, options), None
            if valid is not None:
                held = load_pairs([valid], options)
            design = Design.of_folds(splits_in_folds(pairs, cv, seed, held, limit), precision, seed)
            logger.info("%s pairs in %d folds", f"{len(pairs):,}", cv)
        else:
            how: dict[str, Any] = {"disjoint": split == "disjoint", "limit": limit, "seed": seed}
            parts = load_split(sources, options, test=test, valid=valid, **how)
            design = Design.of_split(parts, precision, seed)
        design.check()
        if start:
            check_start(start, design)
        job = Job(design.refitting() if refit else design, resources, root, resume, cluster)
        if is_helper():
            help_to_train(job, plan)
            return Results([])
        runs, failures = train_models(job, plan)
    if not runs:
        raise InputError(" ".join(failures))
    if cv and not refit:
        logger.info("The saved models are the last fold's. See %s", argument("refit"))
    return Results(runs, failures)


def _check_options(
    split: str, cv: int | None, precision: float | None, limit: int | None, has_test: bool
) -> None:
    check_choice("split", split, ("random", "disjoint"))
    for name, value, least in (("cv", cv, 2), ("limit", limit, 1)):
        if value is not None and not (isinstance(value, Integral) and value >= least):
            raise ArgumentError(f"{argument(name)} takes a whole number from {least}, not {value}.")
    if cv and has_test:
        raise ArgumentError(f"Give either {argument('cv')} or {argument('test')}.")
    if precision is not None and not 0 < precision < 1:
        raise ArgumentError(
            f"{argument('precision')} takes a number between 0 and 1, such as 0.9, not {precision}."
        )


def read_options(reading: dict[str, Any]) -> ReadOptions:
    for name in reading:
        check_choice("argument", name, [each.name for each in fields(ReadOptions)])
    if isinstance(columns := reading.get("columns"), list | tuple):
        reading["columns"] = ",".join(map(str, columns))
    if reading.get("positive") is not None:
        reading["positive"] = str(reading["positive"])
    return ReadOptions(**reading)


def _start(reference: str | os.PathLike[str] | None) -> Start | None:
    if reference is None:
        return None
    model, saved = load_model(os.fspath(reference))
    if saved is None:
        raise ArgumentError(
            f"{reference} is no run's folder, which lists the pairs that a model has met."
            + " fusion starts from default by itself." * (reference == "default")
        )
    return Start(model, saved)
