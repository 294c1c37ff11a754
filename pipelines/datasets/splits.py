"""Divide pairs into training, validation and test parts, with no test pair left in training."""

import hashlib
import json
import logging
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import train_test_split

from features.errors import InputError
from features.text import distinct_texts, loose_key
from pipelines.datasets.pairs import LabelledPairs

logger = logging.getLogger(__name__)

TEST_SHARE = 0.2
MIN_PAIRS = 10
MIN_PAIRS_A_CLASS = 3


@dataclass(frozen=True)
class Split:
    """The parts of one run. Without `valid`, a model that needs it takes it from `train`."""

    train: LabelledPairs
    test: LabelledPairs
    valid: LabelledPairs | None = None


def make_split(
    data: LabelledPairs,
    *,
    test: LabelledPairs | None = None,
    valid: LabelledPairs | None = None,
    limit: int | None = None,
    seed: int = 0,
) -> Split:
    """Hold out a test part unless one is given, then keep at most `limit` training pairs."""
    _check_trainable(data, "The data")
    if test is None:
        data, test = hold_out(data, TEST_SHARE, seed)
        test = replace(test, name=f"a random {TEST_SHARE:.0%} of {data.name}, seed {seed}")
    if valid is not None:
        valid = _without(valid, test, "validation", "test")
        data = _without(data, valid, "training", "validation")
    train = _without(data, test, "training", "test")
    if limit is not None and limit < len(train):
        train = train[_stratified_rows(train, limit, seed)]
    _check_trainable(train, "The training part", min_pairs=2 * MIN_PAIRS_A_CLASS, min_a_class=2)
    return Split(train, test, valid)


def hold_out(data: LabelledPairs, share: float, seed: int) -> tuple[LabelledPairs, LabelledPairs]:
    """The rest, and a stratified share, each in the data's order."""
    rest, held = train_test_split(
        np.arange(len(data)), test_size=share, stratify=data.labels, random_state=seed
    )
    return data[np.sort(rest)], data[np.sort(held)]


def fingerprint(data: LabelledPairs) -> str:
    """A short hash that is equal for equal pairs and labels in equal order."""
    content = json.dumps([data.pairs.tolist(), data.labels.tolist()])
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _stratified_rows(data: LabelledPairs, count: int, seed: int) -> np.ndarray:
    """Rows in the classes' proportions. Under one seed, a smaller count gives a subset."""
    place = np.empty(len(data))
    generator = np.random.default_rng(seed)
    for label in (0, 1):
        members = data.labels == label
        place[members] = (generator.permutation(members.sum()) + 0.5) / max(members.sum(), 1)
    return np.sort(np.argsort(place, kind="stable")[:count])


def _pair_keys(data: LabelledPairs) -> list[frozenset[str]]:
    texts, pairs = distinct_texts(data.pairs)
    keys = [loose_key(text) for text in texts]
    return [frozenset((keys[first], keys[second])) for first, second in pairs.tolist()]


def _without(part: LabelledPairs, held: LabelledPairs, name: str, held_name: str) -> LabelledPairs:
    held_keys = set(_pair_keys(held))
    repeated = np.array([key in held_keys for key in _pair_keys(part)], dtype=bool)
    if repeated.any():
        count = f"{repeated.sum():,}"
        logger.warning("Left out of %s: %s pairs that are also %s pairs.", name, count, held_name)
    return part[~repeated]


def _check_trainable(
    data: LabelledPairs, name: str, min_pairs: int = MIN_PAIRS, min_a_class: int = MIN_PAIRS_A_CLASS
) -> None:
    others, duplicates = np.bincount(data.labels, minlength=2)
    if len(data) >= min_pairs and 0 in (others, duplicates):
        raise InputError(
            f"{name} has one class only: {duplicates:,} duplicates and {others:,} non-duplicates. "
            "Training needs both."
        )
    if len(data) < min_pairs or min(others, duplicates) < min_a_class:
        raise InputError(
            f"{name} has too few pairs: {duplicates:,} duplicates and {others:,} non-duplicates. "
            f"It needs at least {min_pairs}, with {min_a_class} of each class."
        )
