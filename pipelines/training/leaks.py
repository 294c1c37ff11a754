"""Keep a figure from resting on a model that trained on the figure's own pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from askonce.features.errors import ArgumentError
from askonce.logs import get_logger
from askonce.models import PairClassifier
from askonce.models.inspection import implied_hashes, pretraining_hashes
from askonce.models.neural.entries import TEACHER
from askonce.models.ours.anchored import starting_score
from askonce.models.ours.ensemble import stacking_rows
from askonce.models.ours.entries import REUSE_SETTINGS, fusion_key
from askonce.models.pair_classifier import has_features
from askonce.pipelines.artifacts.loading import load_model
from askonce.pipelines.artifacts.records import Run
from askonce.pipelines.datasets.pairs import LabelledPairs
from askonce.pipelines.datasets.splits import Split, fingerprint
from askonce.pipelines.training.design import Design
from askonce.pipelines.training.plan import Planned, Start

logger = get_logger(__name__)

_MEMBER_MODELS = {"fusion": "fusion", "bte": "bte_cnn_matched"}


def without_leaking_start(planned: Planned, design: Design) -> Planned:
    """Start `fusion` from plain cosine where its usual start trained on held-out pairs."""
    key = fusion_key(planned.name, "start")
    if key is None:
        return planned
    start = planned.settings[key]
    hashes = starting_score(start).trained_on
    count = sum(_count(part, hashes) for part in (design.test, design.measured[0].valid) if part)
    if not count:
        return planned
    logger.warning(
        "%s trained on %s of the held-out pairs, so %s starts from cosine instead.",
        *(start, f"{count:,}", planned.name),
    )
    return planned._replace(settings=planned.settings | {key: "cosine"})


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


def warn_if_trained_on(model: PairClassifier, run: Run | None, data: LabelledPairs) -> None:
    """Say so where a model is measured on pairs that it trained on."""
    hashes = run.pair_hashes() if run else None
    if count := _count(data, hashes["train"] if hashes else pretraining_hashes(model)):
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


def check_start(start: Start, design: Design) -> None:
    """Refuse a saved model that has met pairs which are held out here."""
    hashes, split = _listed_pairs(start.run), design.measured[0]
    held = {"test": design.test, "validation": split.valid}
    # The two scores are weighed on folds of the training pairs, and so is any threshold.
    if has_features(start.model.estimator_) or design.precision is not None:
        held["training"] = split.train
    for name, part in held.items():
        if part and (count := _count(part, np.hstack([hashes["train"], hashes["valid"]]))):
            raise ArgumentError(
                f"{start.run.folder} has already met {count:,} of the {name} pairs, so the figures "
                "would be too high. Give only new pairs, or train afresh on them all."
            )


def reusable_members(planned: Planned, split: Split, seed: int) -> dict[str, tuple[Any, Run]]:
    """The saved runs that an ensemble's settings name, each with its bare estimator."""
    members = {}
    for member, key in REUSE_SETTINGS.items():
        if (reference := planned.settings.get(key)) is None:
            continue
        model, run = load_model(str(reference))
        if run is None or run.model != _MEMBER_MODELS[member]:
            raise ArgumentError(f"{key} takes the folder of a run of {_MEMBER_MODELS[member]}.")
        _check_no_leak(run, _with_stacking_pairs(split, model, seed))
        members[member] = (model.estimator_, run)
    return members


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


def _with_stacking_pairs(split: Split, model: PairClassifier, seed: int) -> Split:
    if split.valid:
        return split
    pairs, labels = model.training_pairs(split.train.pairs, split.train.labels)
    held = stacking_rows(labels, seed)[1]
    return replace(split, valid=LabelledPairs.of(pairs[held], labels[held], split.train.name))


def _check_no_leak(run: Run, split: Split) -> None:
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
