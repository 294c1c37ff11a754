"""The main job: train the chosen models on one split, evaluate each and save it."""

import logging
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from features.errors import InputError
from models import PairClassifier
from models.entry import Resources, Settings
from models.registry import REGISTRY
from models.shared_features import SharedFeatures, sharing_key
from pipelines.artifacts import Run, RunData, library_versions, save_run
from pipelines.datasets.splits import Split, fingerprint
from pipelines.evaluation.metrics import majority_class, measure, warn_if_inverted

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """All that the models of one run have in common."""

    split: Split
    resources: Resources
    root: Path

    @cached_property
    def data(self) -> RunData:
        train, test = self.split.train, self.split.test
        return RunData(
            train_name=train.name,
            test_name=test.name,
            from_quora=train.from_quora and test.from_quora,
            train_fingerprint=fingerprint(train),
            test_fingerprint=fingerprint(test),
            majority_class=majority_class(train.labels, test.labels),
        )


def train_models(job: Job, settings: Mapping[str, Settings]) -> tuple[list[Run], list[str]]:
    """The saved runs, and a message for each failure. A failure costs only its own models."""
    runs: list[Run] = []
    failures: list[str] = []
    for models in _by_feature_set(job, settings):
        try:
            shared, feature_seconds = _fit_features(job, models)
        except Exception as error:
            failures.append(_failure(list(models), error))
            continue
        for name in list(models):
            logger.info(
                "Training %s (%d of %d)", name, list(settings).index(name) + 1, len(settings)
            )
            try:
                model = models.pop(name)
                runs.append(_train(job, name, settings[name], model, shared, feature_seconds))
            except Exception as error:
                failures.append(_failure([name], error))
        del shared
    return runs, failures


def _by_feature_set(
    job: Job, settings: Mapping[str, Settings]
) -> Iterator[dict[str, PairClassifier]]:
    groups: dict[str, dict[str, PairClassifier]] = {}
    for name in settings:
        model = REGISTRY[name].build(settings[name], job.resources)
        groups.setdefault(sharing_key(model) or name, {})[name] = model
    yield from groups.values()


def _fit_features(job: Job, models: Mapping[str, PairClassifier]) -> tuple[SharedFeatures, float]:
    name, model = next(iter(models.items()))
    others = f" and {len(models) - 1} more" if len(models) > 1 else ""
    logger.info("Computing the features of %s%s", name, others)
    start, train = time.perf_counter(), job.split.train
    shared = SharedFeatures(model, train.pairs, train.labels, job.split.test.pairs)
    return shared, time.perf_counter() - start


def _train(
    job: Job,
    name: str,
    settings: Settings,
    model: PairClassifier,
    shared: SharedFeatures,
    feature_seconds: float,
) -> Run:
    start = time.perf_counter()
    shared.fit(model)
    fitted = time.perf_counter()
    test, scores = job.split.test, shared.test_scores(model)
    run = Run(
        model=name,
        setup=_describe(name, settings, job.resources),
        settings=settings,
        seed=job.resources.seed,
        data=job.data,
        n_train=model.n_train_,
        fit_seconds=round(feature_seconds + fitted - start, 2),
        test_seconds=round(time.perf_counter() - fitted, 2),
        metrics=measure(test.labels, scores),
        versions=library_versions(),
    )
    warn_if_inverted(run.metrics)
    predictions = pd.DataFrame(test.pairs, columns=["question1", "question2"])
    run = save_run(job.root, run, model, predictions.assign(label=test.labels, probability=scores))
    logger.info("Accuracy %.4f, saved in %s", run.metrics["accuracy"], run.folder)
    return run


def _describe(name: str, settings: Settings, resources: Resources) -> str:
    """What sets this run apart from others of its name, for the table's legend."""
    entry = REGISTRY[name]
    defaults = entry.defaults(settings["recipe"])
    parts = [f"{settings['recipe']} recipe"]
    if entry.uses_vectors and resources.vectors is None:
        parts.append("word2vec trained on the training part")
    elif entry.uses_vectors:
        parts.append(f"word vectors {Path(str(resources.vectors)).name}")
    parts += [f"{key}={settings[key]}" for key in defaults if settings[key] != defaults[key]]
    return ", ".join(parts)


def _failure(names: list[str], error: Exception) -> str:
    # XGBoost follows its message with a native stack trace.
    reason = str(error).partition("Stack trace:")[0].strip()
    if not isinstance(error, InputError):
        reason = f"{type(error).__name__}: {' '.join(reason.split())}"
    return f"{', '.join(names)} failed. {reason}"
