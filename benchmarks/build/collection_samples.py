"""Training material for the collection score: each public collection, cut to many shapes.

In real exports most rows have no duplicate, a few questions are asked very often, and some exports
are tiny. The public collections have none of these shapes, so they are thinned and mixed.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from askonce.features.collection.signals import Neighbourhoods, encode_texts
from askonce.features.encoders.loading import open_encoder
from askonce.features.text.cleaning import copy_key
from askonce.pipelines.search.find.candidates import (
    candidates_of,
    neighbourhoods_of,
    pair_keys,
    pairs_of,
)
from askonce.pipelines.search.rows import clean_texts
from benchmarks.build.near_misses import edited_copies
from benchmarks.labelled_collections import (
    FIVE,
    Labelled,
    one_or_two,
    read_collection,
    training_part,
)

SOURCES = (*FIVE, "covid", "quora")
# COVID has only 332 questions.
SOURCE_WEIGHTS = {"covid": 0.3}
PAIRS_OF_A_KIND = 1500
# Quora labels few of a question's repeats, so a pair this alike may be a duplicate though unlinked.
QUORA_UNSURE_FROM = 0.85


@dataclass
class Sample:
    """One collection, and its weight in the fit."""

    source: str
    weight: float
    collection: Neighbourhoods
    group: np.ndarray
    is_edited: np.ndarray

    @classmethod
    def of(cls, source: str, weight: float, data: Labelled, edits: int = 0) -> "Sample":
        """`edits` rows of each kind are added, which differ from another in one detail."""
        edited = edited_copies(data.texts, edits)
        data += Labelled(edited, np.arange(len(edited)))
        texts = clean_texts(data.texts)[0]
        rows = sorted({copy_key(text): row for row, text in reversed([*enumerate(texts)])}.values())
        texts = [texts[row] for row in rows]
        collection = neighbourhoods_of(texts, encode_texts(open_encoder(), texts))
        is_edited = np.array(rows) >= len(data.texts) - len(edited)
        weight *= SOURCE_WEIGHTS.get(source, 1)
        return cls(source, weight, collection, data.group[rows], is_edited)

    def labels(self, pairs: np.ndarray) -> np.ndarray:
        return self.group[pairs[:, 0]] == self.group[pairs[:, 1]]

    def is_sure(self, pairs: np.ndarray) -> np.ndarray:
        if self.source != "quora":
            return np.ones(len(pairs), dtype=bool)
        is_far = self.collection.similarity(pairs) < QUORA_UNSURE_FROM
        return is_far | self.labels(pairs) | self.is_edited[pairs].any(axis=1)

    def weighted_pairs(self, generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Pairs that stand for all the collection's, with weights that give its duplicates 1."""
        count, most = len(self.group), int(PAIRS_OF_A_KIND * min(self.weight, 1)) + 50
        members = sparse.csr_matrix((np.ones(count), (np.arange(count), self.group)))
        duplicates = pair_keys(np.column_stack(sparse.triu(members @ members.T, 1).nonzero()))
        near = np.setdiff1d(pair_keys(candidates_of(self.collection)), duplicates)
        nearest = np.intersect1d(
            near, pair_keys(self.collection.members[:, [0, 1, 0, 2]].reshape(-1, 2))
        )
        drawn = generator.integers(count, size=(20 * most, 2))
        far = np.setdiff1d(pair_keys(drawn[drawn[:, 0] != drawn[:, 1]]), np.r_[near, duplicates])
        far_share = (count * (count - 1) / 2 - len(near) - len(duplicates)) / max(len(far), 1)
        # The few random pairs that are alike decide more than all the rest, so they are all kept.
        far = far[np.argsort(-self.collection.similarity(pairs_of(far)))]
        strata = [
            *((keys, 1) for keys in (duplicates, nearest, np.setdiff1d(near, nearest))),
            *((keys, far_share) for keys in np.split(far, [most // 2])),
        ]
        pairs, weights = [], []
        for keys, share in strata:
            pairs.append(pairs_of(generator.permutation(keys)[:most]))
            weights.append(np.full(len(pairs[-1]), share * len(keys) / max(len(pairs[-1]), 1)))
        pairs, weights = np.vstack(pairs), np.hstack(weights)
        return pairs, self.weight * weights * self.is_sure(pairs) / len(duplicates)


def few_asked_often(generator: np.random.Generator) -> int:
    return min(generator.zipf(1.8), 60)


def shapes(folder: str, source: str, generator: np.random.Generator) -> Iterator[tuple]:
    """The collections that the score is fitted on, each with its weight."""
    part = training_part(folder, source)
    yield 3, read_collection(folder, source)
    yield 1, part
    for weight, draws, size in (
        (3, 8, one_or_two),
        (1, 6, few_asked_often),
        (1, 3, lambda generator: generator.integers(2, 16)),
    ):
        yield from ((weight / draws, part.thinned(size, generator, 1200)) for _ in range(draws))
    for _ in range(20):
        yield 1 / 20, part.thinned(few_asked_often, generator, generator.integers(2, 25))
    for paired in () if source == "quora" else (0.15, 0.15, 0.15, 0.15, 0.5, 0.9, 0.9):
        crowds = 150 if source == "medical" else generator.integers(3, 12)
        loners = read_collection(folder, "quora").thinned(
            lambda generator, paired=paired: 1 + (generator.random() < paired),
            generator,
            generator.integers(200, 1500),
        )
        yield 2 / 5, loners + part.thinned(lambda at: at.integers(2, 45), generator, crowds)


def score_samples(folder: str) -> Iterator[Sample]:
    generator = np.random.default_rng(0)
    for source in SOURCES:
        for weight, data in shapes(folder, source, generator):
            if len(data.texts) > max(len(set(data.group)), 2):
                yield Sample.of(source, weight, data)


def judge_samples(folder: str) -> Iterator[Sample]:
    """Smaller ones, with near misses among their rows: the judge must be fitted on both kinds."""
    generator = np.random.default_rng(1)
    for source in SOURCES:
        part = training_part(folder, source)
        for size, groups, edits in (
            *[(one_or_two, 150, 3)] * 4,
            (few_asked_often, 150, 8),
            (
                lambda generator: generator.integers(10, 30),
                20 if len(part.group) > 10 * part.group.max() else 600,
                8,
            ),
        ):
            yield Sample.of(source, 1, part.thinned(size, generator, groups), edits)
