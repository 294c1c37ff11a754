"""Which pairs each fit of a model trains on, and what its scores of the others are for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from askonce.features.errors import DataError, argument
from askonce.logs import get_logger
from askonce.pipelines.datasets.folds import splits_in_folds
from askonce.pipelines.datasets.pairs import LabelledPairs
from askonce.pipelines.datasets.splits import Split, shares_a_question
from askonce.pipelines.evaluation.thresholds import duplicates_needed

logger = get_logger(__name__)

_INNER_FOLDS = 5
_ENOUGH_TO_CHOOSE = 5000


class Stage(NamedTuple):
    """One fit. The scores of its test pairs may be the table's, and may choose the threshold."""

    split: Split
    is_measured: bool = False
    is_choosing: bool = False


@dataclass(frozen=True)
class Design:
    """The last stage's model is the one that is saved."""

    stages: Sequence[Stage]
    name: str
    """Of the pairs that the table is measured on."""
    precision: float | None = None

    @classmethod
    def of_split(cls, split: Split, precision: float | None = None, seed: int = 0) -> Self:
        """Without validation pairs, a threshold is chosen on folds of the training part."""
        inner: list[Stage] = []
        if precision is not None and split.valid is None:
            for each in splits_in_folds(split.train, _INNER_FOLDS, seed):
                if sum(len(stage.split.test) for stage in inner) < _ENOUGH_TO_CHOOSE:
                    inner.append(Stage(each, is_choosing=True))
        return cls([*inner, Stage(split, is_measured=True)], split.test.name, precision)

    @classmethod
    def of_folds(cls, folds: Sequence[Split], precision: float | None, seed: int) -> Self:
        name = f"all of {folds[0].test.name}, out of {len(folds)} folds, seed {seed}"
        return cls([Stage(each, True, precision is not None) for each in folds], name, precision)

    def refitting(self) -> Self:
        """With a last fit on all the pairs."""
        last = self.saved
        everything = LabelledPairs.join([last.train, last.test, *filter(None, [last.valid])])
        whole = Split(replace(everything, name=last.train.name), last.test[:0])
        return replace(self, stages=[*self.stages, Stage(whole)])

    @property
    def saved(self) -> Split:
        return self.stages[-1].split

    @property
    def measured(self) -> list[Split]:
        return [stage.split for stage in self.stages if stage.is_measured]

    @cached_property
    def test(self) -> LabelledPairs:
        """All the pairs of the table's figures, in the stages' order."""
        return replace(LabelledPairs.join([each.test for each in self.measured]), name=self.name)

    @cached_property
    def choosing(self) -> LabelledPairs | None:
        """The pairs whose scores choose the threshold."""
        if self.precision is None:
            return None
        parts = [stage.split.test for stage in self.stages if stage.is_choosing]
        return LabelledPairs.join(parts) if parts else self.measured[0].valid

    @cached_property
    def test_table(self) -> pd.DataFrame:
        """The test pairs as each run saves them, but for its probabilities."""
        table = pd.DataFrame(self.test.pairs, columns=["question1", "question2"])
        seen = np.hstack([shares_a_question(each.test, each.train) for each in self.measured])
        table = table.assign(label=self.test.labels, seen=seen)
        sizes = [len(each.test) for each in self.measured]
        return table.assign(fold=np.repeat(range(len(sizes)), sizes)) if len(sizes) > 1 else table

    def check(self) -> None:
        """Before any training."""
        if self.choosing is not None and self.precision is not None:
            duplicates, needed = int(self.choosing.labels.sum()), duplicates_needed(self.precision)
            if duplicates < needed:
                raise DataError(
                    f"The pairs are too few to vouch for a precision of {self.precision:g}: that "
                    f"takes {needed:,} duplicates at the very least, and there are {duplicates:,}."
                )
        if (share := self.test_table["seen"].mean()) > 0.5 and len(self.measured) == 1:
            logger.warning(
                "%.0f%% of the test pairs have a question that is also in training, so the figures "
                "may not hold for new questions. %s keeps them apart.",
                *(100 * share, argument("split", "disjoint")),
            )
