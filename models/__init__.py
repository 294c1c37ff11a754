"""Pairs of questions to the probability that they ask the same, as scikit-learn classifiers."""

from models.default import default_model
from models.pair_classifier import PairClassifier
from models.registry import make_model, model_names

__all__ = ["PairClassifier", "default_model", "make_model", "model_names"]
