"""Keep a figure from resting on a model that trained on the figure's own pairs."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from features.errors import InputError
from models import PairClassifier
from models.anchored import starting_score
from models.ensemble import stacking_rows
from models.inspection import pairs_met_by_start
from models.ours import REUSE_SETTINGS, fusion_key
from pipelines.artifacts import load_model
from pipelines.datasets.pairs import LabelledPairs
from pipelines.datasets.splits import Split, fingerprint
from pipelines.plan import Planned
from pipelines.records import Run

logger = logging.getLogger(__name__)

_MEMBER_MODELS = {"fusion": "fusion", "bte": "bte_cnn_matched"}


def with_clean_start(planned: Planned, split: Split) -> Planned:
    """Start `fusion` from plain cosine where its usual start has met test or validation pairs."""
    key = fusion_key(planned.name, "start")
    if key is None:
        return planned
    start = planned.settings[key]
    met = starting_score(start).met_pairs
    count = sum(_count(part, met) for part in (split.test, split.valid) if part)
    if not count:
        return planned
    logger.warning(
        "%s trained on %s of the held-out pairs, so %s starts from cosine instead.",
        *(start, f"{count:,}", planned.name),
    )
    return Planned(planned.name, planned.settings | {key: "cosine"})


def all_met_pairs(split: Split, model: PairClassifier, parents: Sequence[Run]) -> dict[str, Any]:
    """What a new run records: its own pairs, and those of all that it was built on."""
    parts = {
        "train": [split.train.hashes, pairs_met_by_start(model)],
        "valid": [(split.valid or split.train[:0]).hashes],
    }
    inherited = list(filter(None, (parent.met_pairs() for parent in parents)))
    return {
        part: np.unique(np.hstack([*own, *(met[part] for met in inherited)]))
        for part, own in parts.items()
    }


def warn_if_met(model: PairClassifier, run: Run | None, data: LabelledPairs) -> None:
    """Say so where a model is measured on pairs that it trained on."""
    met = run.met_pairs() if run else None
    if count := _count(data, met["train"] if met else pairs_met_by_start(model)):
        logger.warning(
            "The model trained on %s of these %s pairs, so its figures are too high.",
            *(f"{count:,}", f"{len(data):,}"),
        )


def reusable_members(planned: Planned, split: Split, seed: int) -> dict[str, tuple[Any, Run]]:
    """The saved runs that an ensemble's settings name, each with its bare estimator."""
    members = {}
    for member, key in REUSE_SETTINGS.items():
        if (reference := planned.settings.get(key)) is None:
            continue
        model, run = load_model(str(reference))
        if run is None or run.model != _MEMBER_MODELS[member]:
            raise InputError(f"{key} takes the folder of a run of {_MEMBER_MODELS[member]}.")
        _check_unmet(run, _with_stacking_pairs(split, model, seed))
        members[member] = (model.estimator_, run)
    return members


def _with_stacking_pairs(split: Split, model: PairClassifier, seed: int) -> Split:
    if split.valid:
        return split
    pairs, labels = model.training_pairs(split.train.pairs, split.train.labels)
    held = stacking_rows(labels, seed)[1]
    return replace(split, valid=LabelledPairs.of(pairs[held], labels[held], split.train.name))


def _check_unmet(run: Run, split: Split) -> None:
    advice = "Train it with the same --data, --valid and --test as the ensemble."
    assert split.valid
    met = run.met_pairs()
    if met is None:
        parts = (split.train, split.valid, split.test)
        recorded = run.data.train_fingerprint, run.data.valid_fingerprint, run.data.test_fingerprint
        if tuple(fingerprint(part.pairs, part.labels) for part in parts) != recorded:
            raise InputError(f"{run.folder} does not list the pairs that it trained on. {advice}")
        return
    for name, count in (
        ("stacking", _count(split.valid, met["train"])),
        ("test", _count(split.test, np.hstack([met["train"], met["valid"]]))),
    ):
        if count:
            raise InputError(
                f"{run.folder} trained on {count:,} of the ensemble's {name} pairs. {advice}"
            )


def _count(data: LabelledPairs, hashes: np.ndarray) -> int:
    return int(np.isin(data.hashes, hashes).sum())
