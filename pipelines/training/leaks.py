"""Keep a figure from resting on a model that trained on the figure's own pairs."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from askonce.errors import ArgumentError, DataError
from askonce.models.ours.anchored import starting_score
from askonce.models.ours.ensemble import stacking_rows
from askonce.models.pair_classifier import PairClassifier, has_features
from askonce.models.prevalence import is_ready_made
from askonce.models.registry.details import implied_hashes, pretraining_hashes
from askonce.models.registry.neural import TEACHER
from askonce.models.registry.ours import fusion_key
from askonce.pipelines.artifacts.loading import load_model
from askonce.pipelines.artifacts.records import RECORD_FILE, Run, read_run
from askonce.pipelines.datasets.pairs import LabelledPairs
from askonce.pipelines.datasets.splits import Split, fingerprint
from askonce.pipelines.training.design import Goal
from askonce.pipelines.training.plan import Planned, Start

logger = logging.getLogger("pipelines")


def without_leaking_start(planned: Planned, held_out: np.ndarray) -> Planned:
    """Start `fusion` from plain cosine where its usual start trained on held-out pairs."""
    key = fusion_key(planned.name, "start")
    if key is None:
        return planned
    start = planned.settings[key]
    hashes = starting_score(start).trained_on
    count = len(np.intersect1d(held_out, hashes))
    if not count:
        return planned
    logger.warning(
        "%s trained on %s of the held-out pairs, so %s starts from cosine instead.",
        *(start, f"{count:,}", planned.name),
    )
    return planned._replace(settings=planned.settings | {key: "cosine"})


def tuned_encoders_of(planned: Planned, held_out: np.ndarray) -> list[Run]:
    """The saved runs that a model takes as encoders. One tuned on held-out pairs is refused."""
    sources = [planned.settings.get(key) for key in ("encoder", "fusion.encoder")]
    folders = [Path(str(at)) for at in [*sources, getattr(planned.entry, "source", None)] if at]
    runs = [read_run(folder) for folder in folders if (folder / RECORD_FILE).is_file()]
    for run in runs:
        if count := len(np.intersect1d(held_out, _listed_pairs(run)["train"])):
            raise ArgumentError(
                f"The encoder {run.folder} was tuned on {count:,} of the held-out pairs, so the "
                "figures would be too high. Tune it on the same split, or on other pairs."
            )
    return runs


def seen_pair_hashes(split: Split, model: PairClassifier, parents: Sequence[Run]) -> dict[str, Any]:
    """What a new run records: its own pairs, and those of all that it was built on."""
    parts = {
        "train": [split.train.hashes, pretraining_hashes(model), implied_hashes(model)],
        "valid": [(split.valid or split.train[:0]).hashes],
    }
    inherited = list(filter(None, (parent.pair_hashes() for parent in parents)))
    return {
        part: np.unique(np.hstack([*own, *(hashes[part] for hashes in inherited)]))
        for part, own in parts.items()
    }


def warn_if_trained_on(model: PairClassifier, data: LabelledPairs) -> None:
    """Say so where a model is measured on pairs that it trained on, or may have."""
    hashes = pretraining_hashes(model)
    if model.met_pairs_ is not None:
        hashes = np.hstack([hashes, model.met_pairs_["train"]])
    elif not is_ready_made(model.estimator_):
        logger.warning(
            "This model file does not list its training pairs. If any are among these, its "
            "figures are too high."
        )
    if count := _count(data, hashes):
        logger.warning(
            "The model trained on %s of these %s pairs, so its figures are too high.",
            *(f"{count:,}", f"{len(data):,}"),
        )


def pretrained_on(model: PairClassifier, test: LabelledPairs) -> int:
    """How many of the test pairs are behind a model's ready-made weights."""
    if count := _count(test, pretraining_hashes(model)):
        logger.warning(
            "The shipped model trained on %s of the test pairs, so its figures are too high.",
            f"{count:,}",
        )
    return count


def new_to(start: Start, data: LabelledPairs, name: str) -> LabelledPairs:
    """The pairs that a saved model has not met. The others are counted in a notice."""
    is_met = np.isin(data.hashes, _met_by(start))
    if is_met.all():
        raise DataError(
            f"{start.run.folder} has already met all {len(data):,} pairs of {data.name}. Give new "
            "pairs, or train afresh."
        )
    if is_met.any():
        logger.warning(
            "Left out of %s: %s of %s pairs, which the earlier run has already met. The first is "
            "%.60r and %.60r.",
            *(name, f"{is_met.sum():,}", f"{len(data):,}", *data.pairs[is_met][0]),
        )
    return data[~is_met]


def may_train_again(start: Start, goal: Goal) -> bool:
    """Whether pairs that a saved model has met can be among the training pairs.

    Two scores are weighed on folds of those, and a threshold is chosen on them.
    """
    return not has_features(start.model.estimator_) and goal.precision is None


def count_met(start: Start, data: LabelledPairs) -> int:
    """How many of the pairs a saved model has trained or stopped early on."""
    return _count(data, _met_by(start))


def _met_by(start: Start) -> np.ndarray:
    hashes = _listed_pairs(start.run)
    return np.hstack([hashes["train"], hashes["valid"]])


def teacher_of(planned: Planned, split: Split) -> Start | None:
    """The saved run that a network is to learn from, unless it could pass on held-out labels."""
    if (reference := planned.settings.get(TEACHER)) is None:
        return None
    model, run = load_model(str(reference))
    if run is None:
        raise ArgumentError(f"{TEACHER} takes the folder of a run.")
    hashes = _listed_pairs(run)
    for name, part, met in (
        ("test", split.test, np.hstack([hashes["train"], hashes["valid"]])),
        ("validation", split.valid, hashes["train"]),
    ):
        if part and (count := _count(part, met)):
            raise ArgumentError(
                f"The teacher {run.folder} has met {count:,} of the {name} pairs, so the figures "
                "would be too high. Train it on the same split, or on other pairs."
            )
    return Start(model, run)


def _listed_pairs(run: Run) -> Mapping[str, np.ndarray]:
    if (hashes := run.pair_hashes()) is None:
        raise ArgumentError(
            f"{run.folder} does not list the pairs that it trained on, so a leak can't be "
            "ruled out. Train it again."
        )
    return hashes


def check_member(model: PairClassifier, run: Run, split: Split, seed: int) -> None:
    """Refuse a saved run for the ensemble if it has met the stacking or the test pairs."""
    if not split.valid:
        pairs, labels = model.training_pairs(split.train.pairs, split.train.labels)
        held = stacking_rows(labels, seed)[1]
        split = replace(split, valid=LabelledPairs.of(pairs[held], labels[held], split.train.name))
    advice = "Train it with the same --data, --valid and --test as the ensemble."
    assert split.valid
    hashes = run.pair_hashes()
    if hashes is None:
        parts = (split.train, split.valid, split.test)
        recorded = run.data.train_fingerprint, run.data.valid_fingerprint, run.data.test_fingerprint
        if tuple(fingerprint(part.pairs, part.labels) for part in parts) != recorded:
            raise ArgumentError(
                f"{run.folder} does not list the pairs that it trained on. {advice}"
            )
        return
    for name, count in (
        ("stacking", _count(split.valid, hashes["train"])),
        ("test", _count(split.test, np.hstack([hashes["train"], hashes["valid"]]))),
    ):
        if count:
            raise ArgumentError(
                f"{run.folder} trained on {count:,} of the ensemble's {name} pairs. {advice}"
            )


def _count(data: LabelledPairs, hashes: np.ndarray) -> int:
    return int(np.isin(data.hashes, hashes).sum())
