"""Pairs of questions to the probability that they ask the same, as scikit-learn classifiers."""

from models.pair_classifier import PairClassifier
from models.registry import make_model, model_names

__all__ = ["PairClassifier", "make_model", "model_names"]
