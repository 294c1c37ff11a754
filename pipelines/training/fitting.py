"""Fit a batch of models and score the test pairs: on shared features, or each model alone."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import has_fit_parameter

from askonce.models.pair_classifier import PairClassifier
from askonce.models.shared_features import SharedFeatures, sharing_key
from askonce.pipelines.artifacts.folders import folder_of
from askonce.pipelines.artifacts.records import Run
from askonce.pipelines.cluster.features import ClusterFeatures
from askonce.pipelines.datasets.splits import Split
from askonce.pipelines.training.checkpoints import CheckpointFile
from askonce.pipelines.training.design import Design, Stage
from askonce.pipelines.training.job import Job
from askonce.pipelines.training.leaks import teacher_of
from askonce.pipelines.training.members import saved_members
from askonce.pipelines.training.plan import Planned

logger = logging.getLogger("pipelines")


@dataclass(frozen=True)
class Fitted:
    """A trained model, its time as if trained alone, and the saved runs that it reuses."""

    model: PairClassifier
    seconds: float
    members: Mapping[str, Run] = field(default_factory=dict)
    checkpoint: CheckpointFile | None = None
    teacher: Run | None = None


@dataclass
class Trial:
    """One model's results, with an entry for each stage that counts towards them."""

    planned: Planned
    number: int
    test_scores: list[NDArray[np.float64]] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    n_train: list[int] = field(default_factory=list)
    choosing_scores: list[NDArray[np.float64]] = field(default_factory=list)
    has_failed: bool = False

    def record(
        self, design: Design, stage: Stage, fitted: Fitted, scores: NDArray[np.float64]
    ) -> None:
        """`scores` are those of the stage's test pairs."""
        valid = stage.split.valid
        if stage.is_measured:
            self.test_scores.append(scores)
            self.seconds.append(fitted.seconds)
            self.n_train.append(fitted.model.n_train_)
        if stage.is_choosing:
            self.choosing_scores.append(scores)
        elif stage is design.stages[-1] and valid is not None and valid is design.choosing:
            X = valid.inputs(fitted.model.feature_columns)
            self.choosing_scores.append(fitted.model.predict_proba(X)[:, 1])


class Fitter(Protocol):
    """How the models of one batch are trained."""

    def fit(self, planned: Planned) -> Fitted:
        """Train on the split's training pairs."""

    def score(self, model: PairClassifier) -> NDArray[np.float64]:
        """The probability of each of the split's test pairs."""


def fitter_for(job: Job, split: Split, batch: Sequence[Planned]) -> Fitter:
    """For models with one `sharing_key`."""
    is_shared = sharing_key(job.build(batch[0]))
    return _OnSharedFeatures(job, split, batch) if is_shared else _Alone(job, split)


class _OnSharedFeatures:
    def __init__(self, job: Job, split: Split, batch: Sequence[Planned]) -> None:
        others = f" and {len(batch) - 1} more" if len(batch) > 1 else ""
        logger.info("Computing the features of %s%s", batch[0].name, others)
        self._job, train, model = job, split.train, job.build(batch[0])
        columns = model.feature_columns
        data = train.inputs(columns), train.labels, split.test.inputs(columns)
        self._features = (
            ClusterFeatures(job.cluster, model, *data)
            if job.cluster and ClusterFeatures.suits(model)
            else SharedFeatures(model, *data)
        )

    def fit(self, planned: Planned) -> Fitted:
        start = time.perf_counter()
        model = self._features.fit(self._job.build(planned), _start_of(planned))
        return Fitted(model, self._features.fit_seconds + time.perf_counter() - start)

    def score(self, model: PairClassifier) -> NDArray[np.float64]:
        return self._features.test_scores(model)


class _Alone:
    """For the networks and the ensemble, which stop early and keep checkpoints."""

    def __init__(self, job: Job, split: Split) -> None:
        self._job, self._split = job, split

    def fit(self, planned: Planned) -> Fitted:
        start, job = time.perf_counter(), self._job
        train, valid = self._split.train, self._split.valid
        stage = next(at for at, each in enumerate(job.design.stages) if each.split is self._split)
        path = folder_of(job.root, planned.name) / f".checkpoint-{job.key(planned)}-{stage}.pt"
        checkpoint = CheckpointFile(path, job.resume)
        reused = saved_members(planned.settings, self._split, job.resources.seed)
        trained = {name: member for name, (member, _) in reused.items()}
        model = job.build(planned)
        extras: dict[str, Any] = {"trained": trained} if trained else {}
        if has_fit_parameter(model.estimator, "checkpoint"):
            extras["checkpoint"] = checkpoint
        if has_fit_parameter(model.estimator, "held_out"):
            extras["held_out"] = self._split.test.hashes
        if teacher := teacher_of(planned, self._split):
            extras["teacher"] = teacher.model.uncorrected().predict_proba
        validation = (valid.pairs, valid.labels) if valid else None
        model.fit(train.pairs, train.labels, validation, start=_start_of(planned), **extras)
        members = {name: run for name, (_, run) in reused.items()}
        earlier = checkpoint.earlier_seconds + sum(run.fit_seconds for run in members.values())
        seconds = earlier + time.perf_counter() - start
        return Fitted(model, seconds, members, checkpoint, teacher.run if teacher else None)

    def score(self, model: PairClassifier) -> NDArray[np.float64]:
        return model.predict_proba(self._split.test.pairs)[:, 1]


def _start_of(planned: Planned) -> PairClassifier | None:
    return planned.start.model if planned.start else None
