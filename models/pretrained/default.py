"""The model that ships in the package: a logistic score over `SimilarityFeatures`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline

from askonce.features.encoders.loading import open_encoder
from askonce.features.encoders.sentence_encoder import SentenceEncoder
from askonce.features.errors import DownloadError, StoredFileError
from askonce.features.pairwise.similarity import SimilarityFeatures
from askonce.models.pair_classifier import PairClassifier

SHIPPED = Path(__file__).with_name("weights")
WEIGHTS_FILE = SHIPPED / "default.json"


@dataclass(repr=False, eq=False)
class FixedLogistic(ClassifierMixin, BaseEstimator):
    """A logistic model whose weights are given: a name and a weight for each column, in order.

    `trained_on` has the `pair_hashes` of all that the weights were fitted on.
    """

    weights: dict[str, float]
    intercept: float
    trained_on: NDArray[np.uint64]

    def fit(self, X: Any = None, y: Any = None) -> Self:
        self.classes_ = np.array([0, 1])
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "met_pairs" in state:  # Its name in artifact format 1.
            state["trained_on"] = state.pop("met_pairs")
        super().__setstate__(state)

    def contributions(self, X: Any) -> NDArray[np.float64]:
        """Each feature's part of each row's log odds. The last column is the base."""
        parts = np.asarray(X) * list(self.weights.values())
        return np.column_stack([parts, np.full(len(parts), self.intercept)])

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        return self.contributions(X).sum(axis=1)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        duplicate = expit(self.decision_function(X))
        return np.column_stack([1 - duplicate, duplicate])


def default_model(jobs: int = -1) -> PairClassifier:
    """The shipped model, ready to predict. Its first use downloads a 23 MB encoder.

    Args:
        jobs: Threads; -1 is all cores.
    """
    encoder = checked_encoder(json.loads(WEIGHTS_FILE.read_bytes())["encoder"])
    score = read_score(WEIGHTS_FILE)
    steps = [("features", SimilarityFeatures(encoder, jobs).fit()), ("classifier", score)]
    return PairClassifier(Pipeline(steps)).adopt(Pipeline(steps), len(score.trained_on))


def read_score(path: Path) -> FixedLogistic:
    """Weights as benchmarks/build/build_default.py writes them, with the .npy file beside them."""
    try:
        stored = json.loads(path.read_bytes())
        weights = {name: float(stored["weights"][name]) for name in SimilarityFeatures.names}
        return FixedLogistic(weights, stored["intercept"], np.load(path.with_suffix(".npy"))).fit()
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StoredFileError(f"Can't read the weights {path} ({error!r}).") from error


def checked_encoder(expected: dict[str, str]) -> SentenceEncoder:
    """The encoder that shipped weights were fitted with, to the byte."""
    encoder = open_encoder(expected["name"])
    if encoder.fingerprint != expected["sha256"]:
        raise DownloadError(
            f"This copy of {expected['name']} is not the one that askonce was trained with: its "
            "hash differs. Delete its folder in ~/.cache/huggingface/hub, and run again."
        )
    return encoder
