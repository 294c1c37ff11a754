"""Look inside a trained feature-based model: its features, their importances, and their effects."""

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from features.errors import InputError
from features.progress import chunks
from features.text import Pairs
from models.boosting import BoostedTrees
from models.pair_classifier import PairClassifier, arrange

_EXPLAINED_FEATURES = 3
_CHUNK_PAIRS = 2000


def split_at_features(model: PairClassifier) -> tuple[Pipeline, Pipeline]:
    """The steps that make the named features, and the steps that score them."""
    pipeline = model.estimator_
    if not isinstance(pipeline, Pipeline):
        raise InputError("This model is a network that reads the text itself: it has no features.")
    cut = 2 if "select" in pipeline.named_steps else 1
    return pipeline[:cut], pipeline[cut:]


def feature_names(model: PairClassifier) -> list[str]:
    """A term is `word:cat`, or `char:␣ca` with its spaces made visible."""
    names = split_at_features(model)[0].get_feature_names_out()
    return [name.replace(" ", "␣") for name in names]


def own_importances(model: PairClassifier) -> dict[str, float]:
    """Each feature's share of the trees' gain, largest first. Empty for a model without trees."""
    last = model.estimator_[-1] if isinstance(model.estimator_, Pipeline) else None
    if (shares := getattr(last, "feature_importances_", None)) is None:
        return {}
    named = zip(feature_names(model), np.nan_to_num(shares).tolist(), strict=True)
    return dict(sorted(named, key=lambda item: -item[1]))


def check_explainable(model: PairClassifier) -> None:
    """Refuse a model that can't give a feature's contribution to one score."""
    pipeline = model.estimator_
    if not (isinstance(pipeline, Pipeline) and isinstance(pipeline[-1], BoostedTrees)):
        raise InputError("--explain needs an xgb model. For the others, see `askonce importance`.")


def explain(model: PairClassifier, X: Pairs) -> list[str]:
    """For each pair, the features that moved its log odds most, with their values and effects."""
    check_explainable(model)
    pairs, fixed_scores = arrange(X)
    reasons = ["equal texts" if score == 1 else "an empty text" for score in fixed_scores]
    features, scorer = split_at_features(model)
    names, open_rows = feature_names(model), np.flatnonzero(np.isnan(fixed_scores))
    for rows in chunks("Explaining", len(open_rows), _CHUNK_PAIRS):
        values = features.transform(pairs[open_rows[rows]])
        effects = scorer[-1].contributions(values)[:, :-1]
        for at, row in enumerate(open_rows[rows]):
            reasons[row] = "; ".join(
                f"{names[column]} = {values[at, column]:.3g} ({effects[at, column]:+.2f})"
                for column in _largest(effects[at])
            )
    return reasons


def _largest(effects: NDArray[np.float32]) -> list[int]:
    order = np.argsort(-np.abs(effects), kind="stable")[:_EXPLAINED_FEATURES]
    return [column for column in order.tolist() if effects[column]]
