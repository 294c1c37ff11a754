"""Input that scikit-learn's trees can split quickly."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_scalar

from askonce.features.tfidf.agreement import SUMMARY_NAMES


class CommonestTerms(TransformerMixin, BaseEstimator):
    """Keep `TfidfAgreement`'s summaries and its first `dense_terms` terms, as a dense array.

    A forest grows several times faster on these than on all the terms in a sparse matrix, and
    is about as accurate.
    """

    def __init__(self, dense_terms: int = 600) -> None:
        self.dense_terms = dense_terms

    def fit(self, X: sparse.csr_matrix, y: Any = None) -> Self:
        check_scalar(self.dense_terms, "dense_terms", (int, np.integer), min_val=0)
        self.width_ = len(SUMMARY_NAMES) + self.dense_terms
        return self

    def transform(self, X: sparse.csr_matrix) -> NDArray[np.float32]:
        # Trees read one column at a time.
        return X[:, : self.width_].toarray(order="F")

    def get_feature_names_out(self, input_features: Any) -> NDArray[np.object_]:
        return np.asarray(input_features, dtype=object)[: self.width_]
