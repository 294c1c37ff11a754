"""The main job: plan, fit, score and save each chosen model, on one split."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from askonce.features.errors import InputError
from askonce.logs import get_logger
from askonce.models.shared_features import sharing_key
from askonce.pipelines.artifacts.folders import find_run
from askonce.pipelines.artifacts.records import Run
from askonce.pipelines.training.fitting import fitter_for
from askonce.pipelines.training.job import Job
from askonce.pipelines.training.leaks import (
    without_leaking_start,
)
from askonce.pipelines.training.plan import Planned
from askonce.pipelines.training.ranks import is_launched
from askonce.pipelines.training.saving import save

logger = get_logger(__name__)


def train_models(job: Job, plan: Sequence[Planned]) -> tuple[list[Run], list[str]]:
    """The saved runs, and a message for each failure. A failure costs only its own models."""
    runs, batches = _schedule(job, plan)
    failures, numbers = _Failures(), count(len(runs) + 1)
    for batch in batches.values():
        with failures.caught_for(batch):
            fitter = fitter_for(job, batch)
            for planned in batch:
                logger.info("Training %s (%d of %d)", planned.name, next(numbers), len(plan))
                with failures.caught_for([planned]):
                    fitted = fitter.fit(planned)
                    scores = fitter.score(fitted.model)
                    runs.append(save(job, planned, fitted, scores))
            del fitter  # Its matrices go before the next batch's are made.
    return runs, failures.messages()


def help_to_train(job: Job, plan: Sequence[Planned]) -> None:
    """The part of a launcher's other processes: they train the networks too, and save nothing."""
    for planned in _schedule(job, plan)[1].get(None, []):
        fitter_for(job, [planned]).fit(planned)


def _schedule(
    job: Job, plan: Sequence[Planned]
) -> tuple[list[Run], dict[str | None, list[Planned]]]:
    """The runs that are already saved, and the other models by their `sharing_key`."""
    finished = []
    batches: dict[str | None, list[Planned]] = {}
    for planned in (without_leaking_start(each, job.split) for each in plan):
        if job.resume and (run := find_run(job.root / planned.name, job.key(planned))):
            logger.info("%s is already in %s", planned.name, run.folder)
            finished.append(run)
        else:
            batches.setdefault(sharing_key(job.build(planned)), []).append(planned)
    if is_launched() and None in batches:
        # The networks come first, since the other processes wait to train them.
        batches = {None: batches[None], **batches}
    return finished, batches


class _Failures:
    def __init__(self) -> None:
        self._names_by_reason: dict[str, list[str]] = {}

    @contextmanager
    def caught_for(self, models: Sequence[Planned]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            names = self._names_by_reason.setdefault(_reason(error), [])
            names += [planned.name for planned in models]

    def messages(self) -> list[str]:
        failed = self._names_by_reason.items()
        return [f"{', '.join(names)} failed. {reason}" for reason, names in failed]


def _reason(error: Exception) -> str:
    # XGBoost follows its message with a native stack trace.
    reason = str(error).partition("Stack trace:")[0].strip()
    if isinstance(error, InputError):
        return reason
    return f"{type(error).__name__}: {' '.join(reason.split())}"
