"""Training material for the collection score: each public collection, cut to many shapes.

In real exports most rows have no duplicate, a few questions are asked very often, and some exports
are tiny. The public collections have none of these shapes, so they are thinned and mixed.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from askonce.features.collection.signals import Neighbourhoods
from askonce.features.collection.vectors import encode_texts
from askonce.features.text.cleaning import copy_key
from askonce.models.pretrained.presets import Preset
from askonce.pipelines.search.find.candidates import (
    candidates_of,
    neighbourhoods_of,
    pair_keys,
    pairs_of,
)
from askonce.pipelines.search.find.groups import group_numbers
from askonce.pipelines.search.rows import clean_texts
from benchmarks.build.near_misses import edited_copies
from benchmarks.data import read_languages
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
OF_CROWDS = ("stackfaq", "banking", "clinc", "hwu")
# Of STS-B's scores, on which 3 is roughly equivalent and 4 mostly.
SAME_FROM = 3.5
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
    def of(
        cls, preset: Preset, source: str, weight: float, data: Labelled, edits: int = 0
    ) -> "Sample":
        """`edits` rows of each kind are added, which differ from another in one detail."""
        edited = edited_copies(data.texts, edits)
        data += Labelled(edited, np.arange(len(edited)))
        texts = clean_texts(data.texts)[0]
        rows = sorted({copy_key(text): row for row, text in reversed([*enumerate(texts)])}.values())
        texts = [texts[row] for row in rows]
        collection = neighbourhoods_of(
            texts, encode_texts(preset.encoder, texts, preset.is_english)
        )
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


def translated_shapes(
    folder: str, preset: Preset, generator: np.random.Generator
) -> Iterator[tuple]:
    """Sentences in each of six languages and, unless only spelling counts, in several at once."""
    table = read_languages(folder, "stsb_dev").assign(
        row=lambda at: at.groupby("language").cumcount()
    )
    # Between these scores, raters differ on whether two sentences say the same.
    table = table[~table["score"].between(2.5, SAME_FROM, inclusive="left")]

    def sentences(part: pd.DataFrame) -> Labelled:
        ends, texts = pd.factorize(part[["sentence1", "sentence2"]].to_numpy().ravel())
        ends, rows = ends.reshape(-1, 2), part["row"].to_numpy()
        originals = ends[np.unique(rows, return_index=True)[1]][pd.factorize(rows, sort=True)[0]]
        links = [
            *ends[part["score"] >= SAME_FROM],
            *np.column_stack([ends.ravel(), originals.ravel()]),
        ]
        return Labelled(texts.tolist(), group_numbers(len(texts), links))

    for _, part in table[table["language"] != "en"].groupby("language"):
        whole = sentences(part)
        yield 0.5, whole.thinned(lambda _: 2, generator, 500)
        paired = whole[np.flatnonzero(np.bincount(whole.group)[whole.group] > 1)]
        paired = Labelled(paired.texts, pd.factorize(paired.group)[0])
        yield from ((0.2, paired.thinned(lambda _: 2, generator, count)) for count in (10, 20, 60))
    if preset.effort == "fast":
        return
    whole, reworded = sentences(table), sentences(table[table["score"] >= SAME_FROM])
    for groups in (12, 40, 200):
        yield from (
            (1, whole.thinned(at, generator, groups)) for at in (one_or_two, few_asked_often)
        )
        for size in (4, 6, 9):
            yield 8, reworded.thinned(lambda _, size=size: size, generator, groups)


def score_samples(folder: str, preset: Preset) -> Iterator[Sample]:
    generator = np.random.default_rng(0)
    for weight, data in () if preset.is_english else translated_shapes(folder, preset, generator):
        yield Sample.of(preset, "stsb", weight, data)
    for source in SOURCES:
        for weight, data in shapes(folder, source, generator):
            if len(data.texts) > max(len(set(data.group)), 2):
                yield Sample.of(preset, source, weight, data)


def stranger_samples(folder: str, preset: Preset) -> Iterator[Sample]:
    """Crowds, and a few questions that belong to none, as many of an index's queries do."""
    generator, quora = np.random.default_rng(2), read_collection(folder, "quora")
    for source in OF_CROWDS * 3:
        crowds = training_part(folder, source).thinned(
            lambda at: 30 if at.random() < 0.7 else 1, generator
        )
        others = quora.thinned(lambda _: 1, generator, len(crowds.texts) // 10)
        yield Sample.of(preset, source, 1, crowds + others)


def judge_samples(folder: str, preset: Preset) -> Iterator[Sample]:
    """Smaller ones, with near misses among their rows: the judge must be fitted on both kinds."""
    generator = np.random.default_rng(1)
    for _, data in () if preset.is_english else translated_shapes(folder, preset, generator):
        yield Sample.of(preset, "stsb", 0.3, data)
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
            yield Sample.of(preset, source, 1, part.thinned(size, generator, groups), edits)
