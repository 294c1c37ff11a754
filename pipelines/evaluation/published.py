"""The figures that the papers print, for Quora's pairs.

Paper A: Ansari and Sharma, "Identifying Semantically Duplicate Questions Using Data Science
Approach: A Quora Case Study".
Paper S: Sakhrani, Parekh and Ratadiya, "Contextualized Embeddings based Convolutional Neural
Networks for Duplicate Question Identification".
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Published:
    """One row of a paper. Its F1 is filed under the kind that it most likely is."""

    paper: str
    n_train: int
    accuracy: float
    f1_macro: float | None = None
    f1: float | None = None
    log_loss: float | None = None
    training_accuracy: float | None = None
    training_loss: float | None = None
    trainable_parameters: int | None = None


LEGENDS = {
    "A": "Paper: Ansari and Sharma, on a random split of all 404,290 pairs, with GoogleNews "
    "vectors.",
    "A, deep": "Paper, for deep_arch: Ansari and Sharma, on a random split of all 404,290 pairs, "
    "with GloVe vectors and 150 epochs.",
    "S": "Paper, for bte: Sakhrani, Parekh and Ratadiya, on Wang's test set, from 384,348 pairs, "
    "with bert-base-uncased, 12 epochs and our k (k=12 where we train every layer).",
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
_PAPER_A = {
    f"{classifier}_{feature_set}": Published("A", _PAPER_A_TRAINING_PAIRS, *figures)
    for classifier, row in _ACCURACY_AND_F1.items()
    for feature_set, figures in zip(_FEATURE_SETS, row, strict=True)
}
_ACCURACY_AND_LOSS_IN_TEST_AND_TRAINING: dict[str, tuple[Any, ...]] = {
    "deep_arch1": (0.8133, 0.4062, 0.8715, 0.2902),
    "deep_arch2": (0.8312, 0.4172, 0.9012, 0.2502),
    "deep_arch3": (0.8522, 0.4393, 0.9127, 0.1728),
    "deep_arch4": (0.8582, 0.3850, 0.9674, 0.0997),
}
_PAPER_A |= {
    name: Published("A, deep", _PAPER_A_TRAINING_PAIRS, accuracy, None, None, *others)
    for name, (accuracy, *others) in _ACCURACY_AND_LOSS_IN_TEST_AND_TRAINING.items()
}

_PAPER_S_TRAINING_PAIRS = 384_348
_BERT_LAYERS = 12
_PAPER_S = {
    ("bte_mean_siamese", 4): (0.8111, 0.8008, 29),
    ("bte_mean_siamese", 12): (0.8210, 0.8085, 109),
    ("bte_cnn_siamese", 2): (0.8668, 0.8606, 16),
    ("bte_cnn_siamese", 4): (0.8688, 0.8613, 30),
    ("bte_cnn_siamese", 12): (0.8656, 0.8562, 110),
    ("bte_mean_matched", 4): (0.9041, 0.8981, 29),
    ("bte_mean_matched", 12): (0.9078, 0.9027, 109),
    ("bte_cnn_matched", 2): (0.9010, 0.8950, 16),
    ("bte_cnn_matched", 4): (0.9058, 0.9002, 30),
    ("bte_cnn_matched", 12): (0.9080, 0.9022, 110),
}


def lookup(model: str, details: Mapping[str, Any]) -> Published | None:
    """The paper's row for a trained model, if it has one."""
    if "trainable_layers" not in details:
        return _PAPER_A.get(model)
    layers = details["trainable_layers"]
    row = _PAPER_S.get((model, _BERT_LAYERS if layers == details["encoder_layers"] else layers))
    if row is None:
        return None
    accuracy, f1, millions = row
    return Published(
        "S", _PAPER_S_TRAINING_PAIRS, accuracy, f1=f1, trainable_parameters=millions * 10**6
    )
