"""Fit a feature set once, for all the models that begin with it."""

import time
from functools import cached_property
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from askonce.features.text.pairs import Pairs
from askonce.models.pair_classifier import PairClassifier, arrange, fill_scores


def sharing_key(model: PairClassifier) -> str | None:
    """Equal for models whose first steps give the same matrix; None where there is no such step."""
    if not isinstance(model.estimator, Pipeline):
        return None
    return joblib.hash((model.min_characters, model.estimator[0]))


class SharedFeatures:
    """The training and test matrices of one `sharing_key`.

    `Pipeline(memory=)` would pickle its path, and a `FrozenEstimator` would survive `clone` and
    leak in cross-validation. The models that come out of this are ordinary fitted pipelines.
    """

    def __init__(self, model: PairClassifier, X: Any, y: Any, X_test: Any) -> None:
        start = time.perf_counter()
        pairs, self._labels = model.training_pairs(X, y)
        self._name, self._features = model.estimator.steps[0][0], clone(model.estimator[0])
        self._training = self._extract(pairs)
        self.fit_seconds = time.perf_counter() - start
        test_pairs, self._fixed_scores = arrange(X_test)
        self._open_pairs = test_pairs[np.isnan(self._fixed_scores)]

    def fit(self, model: PairClassifier) -> PairClassifier:
        """What `model.fit(X, y)` gives."""
        rest = self._fit_rest(clone(model.estimator[1:]))
        return model.adopt(Pipeline([(self._name, self._features), *rest.steps]), len(self._labels))

    def test_scores(self, model: PairClassifier) -> NDArray[np.float64]:
        """What `model.predict_proba(X_test)[:, 1]` gives."""
        return fill_scores(self._fixed_scores, self._test, model.estimator_[1:].predict_proba)

    def _extract(self, pairs: Pairs) -> Any:
        return self._features.fit_transform(pairs, self._labels)

    def _fit_rest(self, rest: Pipeline) -> Pipeline:
        return rest.fit(self._training, self._labels)

    @cached_property
    def _test(self) -> Any:
        return self._features.transform(self._open_pairs) if len(self._open_pairs) else None
