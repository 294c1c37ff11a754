"""The contract that every model keeps, whatever is inside it."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from askonce.features.errors import DataError
from askonce.features.parallel import map_chunks
from askonce.features.text.pairs import Pairs, as_pairs, map_texts
from askonce.features.text.strings import MAX_CHARACTERS, MAX_WORDS, leading_part, normalise
from askonce.logs import get_logger

logger = get_logger(__name__)

THRESHOLD = 0.5

_CHUNK_PAIRS = 25_000


class PairClassifier(ClassifierMixin, BaseEstimator):
    """Wrap a classifier of two text columns, so that order and spacing don't change a score.

    The inner estimator sees normalised text, the shorter question first. A pair with an empty
    text scores 0 and a pair of equal texts 1.

    Args:
        estimator: A scikit-learn classifier whose `X` is two columns of text.
        min_characters: Training leaves out the pairs that have a shorter question.

    >>> from sklearn.dummy import DummyClassifier
    >>> model = PairClassifier(DummyClassifier()).fit([("a", "b"), ("c", "d")], [0, 1])
    >>> model.predict_proba([("Why?", " Why? "), ("Why?", ""), ("Why?", "How?")])[:, 1].tolist()
    [1.0, 0.0, 0.5]
    """

    def __init__(self, estimator: Any, min_characters: int = 1) -> None:
        self.estimator = estimator
        self.min_characters = min_characters

    def fit(self, X: Any, y: Any, validation: Any = None, **fit_params: Any) -> Self:
        """Train a clone of the estimator.

        Args:
            X: Two columns of text: a DataFrame, an array or a list of pairs.
            y: 1 for each duplicate, else 0.
            validation: Other pairs and their labels, for an estimator that stops early.
            **fit_params: Passed to the estimator's `fit`.
        """
        pairs, labels = self.training_pairs(X, y)
        if validation is not None and has_fit_parameter(self.estimator, "validation"):
            held_pairs, held_labels = validation
            fit_params["validation"] = (arrange(held_pairs)[0], np.asarray(held_labels, np.int64))
        return self.adopt(clone(self.estimator).fit(pairs, labels, **fit_params), len(pairs))

    def training_pairs(self, X: Any, y: Any) -> tuple[Pairs, NDArray[np.int64]]:
        """The part of `X` and `y` that the inner estimator trains on, as it sees them."""
        pairs, _ = arrange(X)
        labels = np.asarray(y)
        if labels.shape != (len(pairs),) or not set(labels.tolist()) <= {0, 1}:
            raise DataError("Give one label for each pair: 1 for a duplicate, else 0.")
        kept = map_texts(len, pairs[:, 0]) >= self.min_characters
        if not kept.all():
            fault = f"a question under {self.min_characters} characters"
            logger.warning(
                "Left out of training: %s pairs with %s.",
                f"{(~kept).sum():,}",
                fault if self.min_characters > 1 else "an empty question",
            )
        if len(set(labels[kept].tolist())) < 2:
            raise DataError("Training needs both classes: duplicates and non-duplicates.")
        return pairs[kept], labels[kept].astype(np.int64)

    def adopt(self, fitted: Any, n_train: int) -> Self:
        """Take `fitted`, an inner estimator that trained on `n_train` of `training_pairs`."""
        self.estimator_ = fitted
        self.classes_ = np.array([0, 1])
        self.n_train_ = n_train
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A row for each pair of `X`, whose second column is the probability of a duplicate."""
        check_is_fitted(self)
        pairs, scores = arrange(X)
        scores = fill_scores(scores, pairs[np.isnan(scores)], self.estimator_.predict_proba)
        return np.column_stack([1 - scores, scores])

    def predict(self, X: Any) -> NDArray[np.int64]:
        """1 for each pair of `X` whose probability is 0.5 or more; else 0."""
        return (self.predict_proba(X)[:, 1] >= THRESHOLD).astype(np.int64)

    def __getstate__(self) -> dict[str, Any]:
        # The unfitted estimator may name files and a device, which the fitted one's pickle drops.
        state = dict(super().__getstate__())
        return state | {"estimator": state.get("estimator_", self.estimator)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.classifier_tags.multi_class = False
        return tags


def arrange(X: Any) -> tuple[Pairs, NDArray[np.float64]]:
    """Pairs as inner estimators see them, and the scores that need no model (else NaN)."""
    texts = map_texts(normalise, as_pairs(X))
    scores = np.where(texts[:, 0] == texts[:, 1], 1.0, np.nan)
    scores[(texts == "").any(axis=1)] = 0.0
    pairs = map_texts(leading_part, texts)
    if cut := np.count_nonzero(pairs != texts):
        logger.warning(
            "Long questions that are read only to their first %d words or %s characters: %s.",
            *(MAX_WORDS, f"{MAX_CHARACTERS:,}", f"{cut:,}"),
        )
    swap = [(len(first), first) > (len(second), second) for first, second in pairs.tolist()]
    return np.where(np.array(swap, dtype=bool)[:, np.newaxis], pairs[:, ::-1], pairs), scores


def fill_scores(
    scores: NDArray[np.float64], open_rows: Any, predict_proba: Callable[[Any], Any]
) -> NDArray[np.float64]:
    """Complete `arrange`'s scores, given the model's input for the pairs that are still open."""
    count = int(np.isnan(scores).sum())
    scored = map_chunks("Scoring pairs", predict_proba, open_rows, count, _CHUNK_PAIRS)
    return with_open_scores(scores, (probabilities for _, probabilities in scored))


def with_open_scores(
    scores: NDArray[np.float64], blocks: Iterable[NDArray[np.float64]]
) -> NDArray[np.float64]:
    """The same, given `predict_proba`'s results for those pairs, in order."""
    filled = scores.copy()
    filled[np.isnan(scores)] = np.hstack([[], *(block[:, 1] for block in blocks)])
    # A forest's threads add up their votes in any order, which shows in the last digits.
    return filled.round(9)
