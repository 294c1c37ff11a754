"""What all transformers of pairs have in common."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags


class NamedFeatures(TransformerMixin, BaseEstimator):
    """A transformer from pairs to a fixed list of named columns. By default it learns nothing."""

    names: ClassVar[tuple[str, ...]]
    learns: ClassVar[bool] = False

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(self.names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.learns
        return tags


def ratio(numerator: NDArray[Any], denominator: NDArray[Any]) -> NDArray[np.float64]:
    """Divide, and give 0 where the denominator is 0."""
    quotient = np.zeros(np.broadcast_shapes(numerator.shape, denominator.shape))
    return np.divide(numerator, denominator, out=quotient, where=denominator != 0)
