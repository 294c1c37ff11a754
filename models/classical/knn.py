"""K nearest neighbours, and the spaces in which nearness means something."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from askonce.features.tfidf.agreement import SUMMARY_NAMES

_SVD_ROWS = 30_000


class NeighbourVote(ClassifierMixin, BaseEstimator):
    """The nearest training pairs vote, each with the weight `distance ** -distance_power`.

    Unlike `KNeighborsClassifier`, it takes any power without a callable in the pickle, and
    works with fewer training pairs than `n_neighbors`.

    >>> vote = NeighbourVote(distance_power=1).fit([[0], [4]], [0, 1])
    >>> vote.predict_proba([[3]]).round(2).tolist()
    [[0.25, 0.75]]
    """

    # For pickles that have none.
    weights_: NDArray[np.float64] | None = None

    def __init__(
        self, n_neighbors: int = 5, distance_power: float = 0, n_jobs: int | None = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.distance_power = distance_power
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.weights_ = None if sample_weight is None else np.asarray(sample_weight)
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self.index_ = NearestNeighbors(
            n_neighbors=self.n_neighbors, algorithm="brute", n_jobs=self.n_jobs
        ).fit(X)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        distances, nearest = self.index_.kneighbors(X, min(self.n_neighbors, len(self.labels_)))
        # The offset keeps an exact match from having an infinite weight.
        weights = (distances.astype(np.float64) + 1e-3) ** -self.distance_power
        if self.weights_ is not None:
            weights *= self.weights_[nearest]
        duplicate = np.average(self.labels_[nearest], weights=weights, axis=1)
        return np.column_stack([1 - duplicate, duplicate])

    def predict(self, X: Any) -> NDArray[np.int64]:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class AgreementProjection(TransformerMixin, BaseEstimator):
    """Make `TfidfAgreement`'s rows short and dense: how far a pair agrees, and what it is about.

    The summaries are standardised, and together get the length `summary_weight`. The term
    columns become a unit-length vector of `n_components`, by latent semantic analysis.
    """

    def __init__(
        self, n_components: int = 128, summary_weight: float = 1, random_state: int | None = None
    ) -> None:
        self.n_components = n_components
        self.summary_weight = summary_weight
        self.random_state = random_state

    def fit(self, X: sparse.csr_matrix, y: Any = None) -> Self:
        summaries, terms = _halves(X)
        self.scaler_ = StandardScaler().fit(summaries)
        self.idf_ = TfidfTransformer().fit(terms)
        sample = self.idf_.transform(terms[:: 1 + terms.shape[0] // _SVD_ROWS])
        _, _, self.components_ = randomized_svd(
            sample, self.n_components, n_iter=2, random_state=self.random_state
        )
        return self

    def transform(self, X: sparse.csr_matrix) -> NDArray[np.float32]:
        check_is_fitted(self)
        summaries, terms = _halves(X)
        agreement = self.scaler_.transform(summaries) / np.sqrt(len(SUMMARY_NAMES))
        topic = normalize(self.idf_.transform(terms) @ self.components_.T)
        return np.hstack([self.summary_weight * agreement, topic], dtype=np.float32)


def _halves(X: sparse.csr_matrix) -> tuple[NDArray[np.float32], sparse.csr_matrix]:
    return X[:, : len(SUMMARY_NAMES)].toarray(), X[:, len(SUMMARY_NAMES) :]
