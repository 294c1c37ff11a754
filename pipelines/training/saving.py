"""Measure a fitted model, give it the threshold that was asked for, and save it as a run."""

import json
import logging
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np

from askonce.errors import DataError, argument
from askonce.models.explanation import own_importances
from askonce.models.ours.ensemble import OWN_MEMBERS
from askonce.models.pair_classifier import PairClassifier
from askonce.models.registry.details import details_of
from askonce.models.thresholds import PrecisionTarget, at_share, highest_precision
from askonce.pipelines.artifacts.folders import library_versions, save_run
from askonce.pipelines.artifacts.records import Run
from askonce.pipelines.evaluation.metrics import measure, warn_if_inverted
from askonce.pipelines.training.design import Design
from askonce.pipelines.training.fitting import Fitted, Trial
from askonce.pipelines.training.job import Job
from askonce.pipelines.training.leaks import pretrained_on, seen_pair_hashes, tuned_encoders_of
from askonce.pipelines.training.plan import describe

logger = logging.getLogger("pipelines")

_SAVED_IMPORTANCES = 30


def save(job: Job, trial: Trial, fitted: Fitted) -> Run:
    """`fitted` is of the design's last stage."""
    design, planned, model, members = job.design, trial.planned, fitted.model, fitted.members
    details, scores = dict(details_of(model)), np.hstack(trial.test_scores)
    if own := [run for name, run in members.items() if name in OWN_MEMBERS]:
        details["reused"] = {run.model: run.n_train for run in own}
    if others := [run for name, run in members.items() if name not in OWN_MEMBERS]:
        details["other_members"] = [f"{run.model} ({run.setup})" for run in others]
    if teacher := fitted.teacher:
        details["teacher"] = f"{teacher.model} ({teacher.setup})"
    if not design.stages[-1].is_measured:
        details["refitted_on"] = model.n_train_
    if count := pretrained_on(model, design.test):
        details["trained_on_test_pairs"] = count
    if design.renamed_columns:
        details["renamed_columns"] = design.renamed_columns
    details |= _set_threshold(design, trial, model)
    run = Run(
        model=planned.name,
        setup=describe(planned, job.resources, details),
        settings=json.loads(json.dumps(planned.settings, default=repr)),
        seed=job.resources.seed,
        key=job.key(planned),
        data=job.data,
        n_train=round(fmean(trial.n_train)),
        fit_seconds=round(fmean(trial.seconds), 2),
        metrics=measure(design.test.labels, scores),
        details=details,
        importances=dict(islice(own_importances(model).items(), _SAVED_IMPORTANCES)),
        versions=library_versions(neural=planned.entry.uses_torch),
    )
    warn_if_inverted(run.metrics)
    ancestors = [*members.values(), *tuned_encoders_of(planned, design.held_out)]
    ancestors += filter(None, [fitted.teacher, planned.start and planned.start.run])
    model.met_pairs_ = seen_pair_hashes(design.saved, model, ancestors)
    run = save_run(job.root, run, model, design.test_table.assign(probability=scores))
    logger.info("Accuracy %.4f, saved in %s", run.metrics["accuracy"], run.folder)
    return run


def _set_threshold(design: Design, trial: Trial, model: PairClassifier) -> dict[str, Any]:
    """Set the last stage's `model` to the design's goal, and give what the record says of that."""
    goal, details = design.goal, dict[str, Any]()
    if goal.precision is not None:
        assert design.choosing is not None
        scores, labels = np.hstack(trial.choosing_scores), design.choosing.labels
        model.promise_ = PrecisionTarget(
            precision=goal.precision, share=design.share, scores=scores, labels=labels
        )
    model.set_threshold(goal.prevalence)
    if goal.prevalence is not None:
        details |= {"prevalence": goal.prevalence, "trained_share": model.uncorrected_share}
    if goal.precision is not None:
        details |= {"precision_asked": goal.precision, "threshold": model.threshold_}
        _check_precision_on_test_pairs(design, trial, model, goal.precision)
    return details


def _check_precision_on_test_pairs(
    design: Design, trial: Trial, model: PairClassifier, precision: float
) -> None:
    """A test file may be unlike the pairs that chose. It never chooses, but it can refute."""
    labels = design.test.labels
    said = model.corrected(np.hstack(trial.test_scores)) >= model.threshold_
    highest, share = highest_precision(said, labels), float(labels.mean())
    if design.goal.prevalence is not None:
        highest = at_share(highest, share, design.goal.prevalence) if 0 < share < 1 else 1
    if highest < precision:
        raise DataError(
            f"The threshold for a precision of {precision:g} does not hold on the test pairs, "
            f"where it reaches {highest:.3f} at best. {share:.1%} of them are duplicates, and it "
            f"was chosen for {design.share:.1%}. State the share with {argument('prevalence')}, or "
            f"give pairs like them as {argument('valid')}."
        )
