"""A weighted vote of several models, with weights from pairs that none of them trained on."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import train_test_split
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from askonce.errors import DataError
from askonce.features.text.pairs import Pairs, as_pairs
from askonce.models.few_pairs import Examples
from askonce.models.logistic import fit_towards
from askonce.models.neural.settings import Checkpoint

OWN_MEMBERS = ("fusion", "bte")

_STACKING_SHARE = 0.1
_MOST_STACKING_PAIRS = 5000
_PULL = 1
_LEAST_DOUBT = 1e-6


class Ensemble(ClassifierMixin, BaseEstimator):
    """Logistic regression over the log odds of `fusion` and `bte`, two bare estimators."""

    def __init__(self, fusion: Any, bte: Any, random_state: int = 0) -> None:
        self.fusion = fusion
        self.bte = bte
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        validation: tuple[Pairs, NDArray[np.int64]] | None = None,
        checkpoint: Checkpoint | None = None,
        trained: Mapping[str, Any] | None = None,
        sample_weight: Any = None,
        held_out: NDArray[np.uint64] | None = None,
    ) -> Self:
        """Stack on `validation`, else on a held-out share.

        `trained` has members that are fitted already: those two, or others to vote beside them.
        The caller vouches that none has trained on the stacking pairs. `held_out` is the network's.
        """
        train = Examples(as_pairs(X), np.asarray(y), sample_weight, len(y))
        if validation is None:
            kept, held = stacking_rows(train.labels, self.random_state)
            train, validation = train[kept], (train.pairs[held], train.labels[held])
        self.members_ = dict(trained or {})
        for name in OWN_MEMBERS:
            if name not in self.members_:
                member = clone(getattr(self, name))
                extras = {"validation": validation, "checkpoint": checkpoint, "held_out": held_out}
                extras = {key: extras[key] for key in extras if has_fit_parameter(member, key)}
                self.members_[name] = member.fit(
                    train.pairs, train.labels, **extras, **train.weights_for(member)
                )
        mean = [1 / len(self.members_)] * len(self.members_)
        self.line_ = fit_towards(self._log_odds(validation[0]), validation[1], [*mean, 0], _PULL)
        self.classes_ = np.array([0, 1])
        weights = dict(zip(self._names(), self.line_.tolist(), strict=False))
        self.details_ = getattr(self.members_["bte"], "details_", {}) | {"weights": weights}
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        duplicate = expit(self._log_odds(X) @ self.line_[:-1] + self.line_[-1])
        return np.column_stack([1 - duplicate, duplicate])

    def predict(self, X: Any) -> NDArray[np.int64]:
        return self.predict_proba(X).argmax(axis=1)

    def _names(self) -> list[str]:
        """In the order of their weights."""
        return list(dict.fromkeys([*OWN_MEMBERS, *self.members_]))

    def _log_odds(self, X: Any) -> NDArray[np.float64]:
        scores = [self.members_[name].predict_proba(X)[:, 1] for name in self._names()]
        return logit(np.column_stack(scores).clip(_LEAST_DOUBT, 1 - _LEAST_DOUBT))

    def __getstate__(self) -> dict[str, Any]:
        # The unfitted members may name files and a device, which the fitted ones' pickles drop.
        state = dict(super().__getstate__())
        members = state.get("members_", {})
        return state | {name: members[name] for name in OWN_MEMBERS if name in members}


def stacking_rows(labels: NDArray[np.int64], seed: int) -> list[NDArray[np.intp]]:
    """The rows to train the members on, and the rows to stack them on."""
    if np.bincount(labels, minlength=2).min() < 2:
        raise DataError("The ensemble needs at least 2 pairs of each class.")
    count = min(max(int(_STACKING_SHARE * len(labels)), 2), _MOST_STACKING_PAIRS)
    return train_test_split(
        np.arange(len(labels)), test_size=count, stratify=labels, random_state=seed
    )
