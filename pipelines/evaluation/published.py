"""The figures that the papers print, for Quora's pairs.

Paper A: Ansari and Sharma, "Identifying Semantically Duplicate Questions Using Data Science
Approach: A Quora Case Study".
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Published:
    """One row of a paper. Its F1 is filed under the kind that it most likely is."""

    paper: str
    n_train: int
    accuracy: float
    f1_macro: float | None = None
    f1: float | None = None


LEGENDS = {
    "A": "Paper: Ansari and Sharma, from 80% of all 404,290 pairs, with GoogleNews word vectors.",
}

_PAPER_A_TRAINING_PAIRS = 323_000
_FEATURE_SETS = ("handcrafted", "top20", "word_tfidf", "char_tfidf")
_ACCURACY_AND_F1 = {
    "knn": [(0.7275, 0.7031), (0.7311, 0.7076), (0.7513, 0.7359), (0.7845, 0.7543)],
    "adaboost": [(0.7041, 0.6936), (0.7048, 0.6938), (0.6883, 0.6076), (0.6871, 0.6201)],
    "xgb": [(0.7417, 0.7326), (0.7431, 0.7349), (0.7881, 0.7596), (0.8244, 0.8044)],
    "gbm": [(0.7271, 0.7176), (0.7289, 0.7196), (0.6756, 0.5339), (0.6951, 0.6009)],
    "decision_tree": [(0.7054, 0.6992), (0.7054, 0.6992), (0.6677, 0.5651), (0.6672, 0.5767)],
    "random_forest": [(0.7099, 0.7016), (0.7085, 0.7021), (0.6284, 0.3866), (0.6484, 0.4066)],
    "extra_trees": [(0.7039, 0.6849), (0.7069, 0.6914), (0.6281, 0.3864), (0.6581, 0.4059)],
}
PAPER_A = {
    f"{classifier}_{feature_set}": Published("A", _PAPER_A_TRAINING_PAIRS, *figures)
    for classifier, row in _ACCURACY_AND_F1.items()
    for feature_set, figures in zip(_FEATURE_SETS, row, strict=True)
}
