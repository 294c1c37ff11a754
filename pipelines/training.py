"""The main job: train the chosen models on one split, evaluate each and save it."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from features.errors import InputError
from models import PairClassifier
from models.entry import Resources
from models.inspection import details_of, own_importances
from models.ours import REUSE_SETTINGS
from models.registry import REGISTRY
from models.shared_features import SharedFeatures, sharing_key
from pipelines.artifacts import find_run, library_versions, save_run
from pipelines.checkpoints import CheckpointFile
from pipelines.cluster import Cluster
from pipelines.datasets.splits import Split, fingerprint, shares_a_question
from pipelines.evaluation.metrics import majority_class, measure, warn_if_inverted
from pipelines.evaluation.profile import profile
from pipelines.leaks import all_met_pairs, reusable_members, with_clean_start
from pipelines.plan import Planned, describe
from pipelines.ranks import is_helper, is_launched
from pipelines.records import Run, RunData
from pipelines.spread_features import SpreadFeatures

logger = logging.getLogger(__name__)

_SAVED_IMPORTANCES = 30


@dataclass(frozen=True)
class Job:
    """All that the models of one run have in common."""

    split: Split
    resources: Resources
    root: Path
    resume: bool = False
    cluster: Cluster | None = None

    @cached_property
    def data(self) -> RunData:
        train, test, valid = self.split.train, self.split.test, self.split.valid
        return RunData(
            train_name=train.name,
            test_name=test.name,
            from_quora=train.from_quora and test.from_quora,
            train_fingerprint=fingerprint(train.pairs, train.labels),
            test_fingerprint=fingerprint(test.pairs, test.labels),
            valid_fingerprint=None if valid is None else fingerprint(valid.pairs, valid.labels),
            majority_class=majority_class(train.labels, test.labels),
            profile=profile(train),
        )

    @cached_property
    def test_table(self) -> pd.DataFrame:
        """The test pairs as each run saves them, but for its probabilities."""
        train, test = self.split.train, self.split.test
        table = pd.DataFrame(test.pairs, columns=["question1", "question2"])
        return table.assign(label=test.labels, seen=shares_a_question(test, train))

    def build(self, planned: Planned) -> PairClassifier:
        """The unfitted model."""
        reuse = REUSE_SETTINGS.values()
        settings = {key: value for key, value in planned.settings.items() if key not in reuse}
        return REGISTRY[planned.name].build(settings, self.resources)

    def key(self, planned: Planned) -> str:
        """Equal where the model, its settings, the seed and all the pairs are."""
        data, resources = self.data, self.resources
        pairs = (data.train_fingerprint, data.valid_fingerprint, data.test_fingerprint)
        return joblib.hash(repr((planned, pairs, resources.seed, resources.vectors)))[:16]


def train_models(job: Job, plan: Sequence[Planned]) -> tuple[list[Run], list[str]]:
    """The saved runs, and a message for each failure. A failure costs only its own models."""
    plan = [with_clean_start(planned, job.split) for planned in plan]
    runs: list[Run] = []
    failures: dict[str, list[str]] = {}
    groups: dict[str | None, list[Planned]] = {}
    for planned in plan:
        if job.resume and (run := find_run(job.root / planned.name, job.key(planned))):
            logger.info("%s is already in %s", planned.name, run.folder)
            runs.append(run)
        else:
            groups.setdefault(sharing_key(job.build(planned)), []).append(planned)

    if is_helper():
        for planned in groups.get(None, []):
            _fit_alone(job, planned)
        return [], []
    # Under a launcher the networks come first, since the other processes wait to train them.
    for key, group in sorted(groups.items(), key=lambda item: is_launched() and bool(item[0])):
        shared = None  # The last group's matrices go before this one's are made.
        try:
            shared = _fit_features(job, group) if key else None
        except Exception as error:
            failures.setdefault(_reason(error), []).extend(planned.name for planned in group)
            continue
        for planned in group:
            logger.info("Training %s (%d of %d)", planned.name, plan.index(planned) + 1, len(plan))
            try:
                runs.append(_on_features(job, planned, shared) if shared else _alone(job, planned))
            except Exception as error:
                failures.setdefault(_reason(error), []).append(planned.name)
    return runs, [f"{', '.join(names)} failed. {reason}" for reason, names in failures.items()]


def _fit_features(job: Job, group: list[Planned]) -> SharedFeatures:
    others = f" and {len(group) - 1} more" if len(group) > 1 else ""
    logger.info("Computing the features of %s%s", group[0].name, others)
    train, model = job.split.train, job.build(group[0])
    data = train.pairs, train.labels, job.split.test.pairs
    if job.cluster and SpreadFeatures.suits(model):
        return SpreadFeatures(job.cluster, model, *data)
    return SharedFeatures(model, *data)


def _on_features(job: Job, planned: Planned, shared: SharedFeatures) -> Run:
    """Each model's time counts the features in full, as if it had been trained alone."""
    start = time.perf_counter()
    model = shared.fit(job.build(planned))
    seconds = shared.fit_seconds + time.perf_counter() - start
    return _save(job, planned, model, shared.test_scores(model), seconds)


def _alone(job: Job, planned: Planned) -> Run:
    start = time.perf_counter()
    model, checkpoint, parents = _fit_alone(job, planned)
    earlier = checkpoint.earlier_seconds + sum(parent.fit_seconds for parent in parents)
    seconds = earlier + time.perf_counter() - start
    scores = model.predict_proba(job.split.test.pairs)[:, 1]
    run = _save(job, planned, model, scores, seconds, parents)
    checkpoint.discard()
    return run


def _fit_alone(job: Job, planned: Planned) -> tuple[PairClassifier, CheckpointFile, list[Run]]:
    """The model, its checkpoint, and the saved runs that it reuses."""
    train, valid = job.split.train, job.split.valid
    path = job.root / planned.name / f".checkpoint-{job.key(planned)}.pt"
    checkpoint = CheckpointFile(path, job.resume)
    reused = reusable_members(planned, job.split, job.resources.seed)
    members = {"trained": {name: member for name, (member, _) in reused.items()}} if reused else {}
    model = job.build(planned).fit(
        train.pairs,
        train.labels,
        validation=(valid.pairs, valid.labels) if valid else None,
        checkpoint=checkpoint,
        **members,
    )
    return model, checkpoint, [run for _, run in reused.values()]


def _save(
    job: Job,
    planned: Planned,
    model: PairClassifier,
    scores: NDArray[np.float64],
    seconds: float,
    parents: Sequence[Run] = (),
) -> Run:
    test, details = job.split.test, details_of(model)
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
        fit_seconds=round(seconds, 2),
        metrics=measure(test.labels, scores),
        details=details,
        importances=dict(islice(own_importances(model).items(), _SAVED_IMPORTANCES)),
        versions=library_versions(neural=REGISTRY[planned.name].uses_torch),
    )
    warn_if_inverted(run.metrics)
    predictions = job.test_table.assign(probability=scores)
    run = save_run(job.root, run, model, predictions, all_met_pairs(job.split, model, parents))
    logger.info("Accuracy %.4f, saved in %s", run.metrics["accuracy"], run.folder)
    return run


def _reason(error: Exception) -> str:
    # XGBoost follows its message with a native stack trace.
    reason = str(error).partition("Stack trace:")[0].strip()
    if isinstance(error, InputError):
        return reason
    return f"{type(error).__name__}: {' '.join(reason.split())}"
