"""Measure a fitted model, and save it as a run."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from askonce.logs import get_logger
from askonce.models.inspection import details_of, own_importances
from askonce.models.registry import REGISTRY
from askonce.pipelines.artifacts.folders import library_versions, save_run
from askonce.pipelines.artifacts.records import Run
from askonce.pipelines.evaluation.metrics import measure, warn_if_inverted
from askonce.pipelines.training.fitting import Fitted
from askonce.pipelines.training.job import Job
from askonce.pipelines.training.leaks import (
    seen_pair_hashes,
)
from askonce.pipelines.training.plan import Planned, describe

logger = get_logger(__name__)

_SAVED_IMPORTANCES = 30


def save(job: Job, planned: Planned, fitted: Fitted, scores: NDArray[np.float64]) -> Run:
    """`scores` are those of the job's test pairs. The model's checkpoint is then deleted."""
    model, parents, details = fitted.model, fitted.parents, details_of(fitted.model)
    if parents:
        details = details | {"reused": {parent.model: parent.n_train for parent in parents}}
    run = Run(
        model=planned.name,
        setup=describe(planned, job.resources, details),
        settings=planned.settings,
        seed=job.resources.seed,
        key=job.key(planned),
        data=job.data,
        n_train=model.n_train_,
        fit_seconds=round(fitted.seconds, 2),
        metrics=measure(job.split.test.labels, scores),
        details=details,
        importances=dict(islice(own_importances(model).items(), _SAVED_IMPORTANCES)),
        versions=library_versions(neural=REGISTRY[planned.name].uses_torch),
    )
    warn_if_inverted(run.metrics)
    predictions = job.test_table.assign(probability=scores)
    run = save_run(job.root, run, model, predictions, seen_pair_hashes(job.split, model, parents))
    logger.info("Accuracy %.4f, saved in %s", run.metrics["accuracy"], run.folder)
    if fitted.checkpoint:
        fitted.checkpoint.discard()
    return run
