"""Fit a batch of models and score the test pairs: on shared features, or each model alone."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from askonce.logs import get_logger
from askonce.models import PairClassifier
from askonce.models.shared_features import SharedFeatures, sharing_key
from askonce.pipelines.artifacts.records import Run
from askonce.pipelines.cluster.features import ClusterFeatures
from askonce.pipelines.training.checkpoints import CheckpointFile
from askonce.pipelines.training.job import Job
from askonce.pipelines.training.leaks import reusable_members
from askonce.pipelines.training.plan import Planned

logger = get_logger(__name__)


@dataclass(frozen=True)
class Fitted:
    """A trained model, its time as if trained alone, and the saved runs that it reuses."""

    model: PairClassifier
    seconds: float
    parents: Sequence[Run] = ()
    checkpoint: CheckpointFile | None = None


class Fitter(Protocol):
    """How the models of one batch are trained."""

    def fit(self, planned: Planned) -> Fitted:
        """Train on the job's training pairs."""

    def score(self, model: PairClassifier) -> NDArray[np.float64]:
        """The probability of each of the job's test pairs."""


def fitter_for(job: Job, batch: Sequence[Planned]) -> Fitter:
    """For models with one `sharing_key`."""
    return _OnSharedFeatures(job, batch) if sharing_key(job.build(batch[0])) else _Alone(job)


class _OnSharedFeatures:
    def __init__(self, job: Job, batch: Sequence[Planned]) -> None:
        others = f" and {len(batch) - 1} more" if len(batch) > 1 else ""
        logger.info("Computing the features of %s%s", batch[0].name, others)
        self._job, train, model = job, job.split.train, job.build(batch[0])
        data = train.pairs, train.labels, job.split.test.pairs
        self._features = (
            ClusterFeatures(job.cluster, model, *data)
            if job.cluster and ClusterFeatures.suits(model)
            else SharedFeatures(model, *data)
        )

    def fit(self, planned: Planned) -> Fitted:
        start = time.perf_counter()
        model = self._features.fit(self._job.build(planned))
        return Fitted(model, self._features.fit_seconds + time.perf_counter() - start)

    def score(self, model: PairClassifier) -> NDArray[np.float64]:
        return self._features.test_scores(model)


class _Alone:
    """For the networks and the ensemble, which stop early and keep checkpoints."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def fit(self, planned: Planned) -> Fitted:
        start, job = time.perf_counter(), self._job
        train, valid = job.split.train, job.split.valid
        path = job.root / planned.name / f".checkpoint-{job.key(planned)}.pt"
        checkpoint = CheckpointFile(path, job.resume)
        reused = reusable_members(planned, job.split, job.resources.seed)
        members = {name: member for name, (member, _) in reused.items()}
        model = job.build(planned).fit(
            train.pairs,
            train.labels,
            validation=(valid.pairs, valid.labels) if valid else None,
            checkpoint=checkpoint,
            **({"trained": members} if members else {}),
        )
        parents = [run for _, run in reused.values()]
        earlier = checkpoint.earlier_seconds + sum(parent.fit_seconds for parent in parents)
        return Fitted(model, earlier + time.perf_counter() - start, parents, checkpoint)

    def score(self, model: PairClassifier) -> NDArray[np.float64]:
        return model.predict_proba(self._job.split.test.pairs)[:, 1]
