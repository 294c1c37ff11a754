"""What the models of one run have in common."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import joblib
import pandas as pd

from askonce.models import PairClassifier
from askonce.models.entry import Resources
from askonce.models.ours.entries import REUSE_SETTINGS
from askonce.models.registry import REGISTRY
from askonce.pipelines.artifacts.records import RunData
from askonce.pipelines.cluster.connection import Cluster
from askonce.pipelines.datasets.splits import Split, fingerprint, shares_a_question
from askonce.pipelines.evaluation.metrics import majority_class
from askonce.pipelines.evaluation.profile import profile
from askonce.pipelines.training.plan import Planned


@dataclass(frozen=True)
class Job:
    """All that the models of one run have in common."""

    split: Split
    resources: Resources
    root: Path
    resume: bool = False
    cluster: Cluster | None = None

    @cached_property
    def data(self) -> RunData:
        train, test, valid = self.split.train, self.split.test, self.split.valid
        return RunData(
            train_name=train.name,
            test_name=test.name,
            from_quora=train.from_quora and test.from_quora,
            train_fingerprint=fingerprint(train.pairs, train.labels),
            test_fingerprint=fingerprint(test.pairs, test.labels),
            valid_fingerprint=None if valid is None else fingerprint(valid.pairs, valid.labels),
            majority_class=majority_class(train.labels, test.labels),
            profile=profile(train),
        )

    @cached_property
    def test_table(self) -> pd.DataFrame:
        """The test pairs as each run saves them, but for its probabilities."""
        train, test = self.split.train, self.split.test
        table = pd.DataFrame(test.pairs, columns=["question1", "question2"])
        return table.assign(label=test.labels, seen=shares_a_question(test, train))

    def build(self, planned: Planned) -> PairClassifier:
        """The unfitted model."""
        reuse = REUSE_SETTINGS.values()
        settings = {key: value for key, value in planned.settings.items() if key not in reuse}
        return REGISTRY[planned.name].build(settings, self.resources)

    def key(self, planned: Planned) -> str:
        """Equal where the model, its settings, the seed and all the pairs are."""
        data, resources = self.data, self.resources
        pairs = (data.train_fingerprint, data.valid_fingerprint, data.test_fingerprint)
        return joblib.hash(repr((planned, pairs, resources.seed, resources.vectors)))[:16]
