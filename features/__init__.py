"""Pairs of questions to numbers, as scikit-learn transformers."""

from features.agreement import TfidfAgreement
from features.basic import BasicFeatures
from features.errors import InputError
from features.fuzzy import FuzzyFeatures
from features.handcrafted import handcrafted_features, top20_selector
from features.semantic import SemanticFeatures
from features.tfidf import SideBySideTfidf

__all__ = [
    "BasicFeatures",
    "FuzzyFeatures",
    "InputError",
    "SemanticFeatures",
    "SideBySideTfidf",
    "TfidfAgreement",
    "handcrafted_features",
    "top20_selector",
]
