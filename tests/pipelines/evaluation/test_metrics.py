import math

import numpy as np
import pytest

from askonce.pipelines.evaluation.metrics import majority_class, measure

LABELS = np.array([1, 1, 1, 0, 0])


def test_figures_worked_out_by_hand():
    assert measure(LABELS, np.array([0.9, 0.4, 0.2, 0.6, 0.1])) == pytest.approx(
        {
            "accuracy": 2 / 5,
            "precision": 1 / 2,
            "recall": 1 / 3,
            "f1": 2 / 5,
            "f1_macro": 2 / 5,
            "log_loss": -math.log(0.9 * 0.4 * 0.2 * 0.4 * 0.9) / 5,
            "roc_auc": 4 / 6,
            "average_precision": (1 + 2 / 3 + 3 / 4) / 3,
            "n_test": 5,
        }
    )


def test_the_majority_class_is_the_training_parts():
    figures = majority_class(np.array([0, 0, 0, 1]), LABELS)
    assert (figures["accuracy"], figures["f1"]) == (2 / 5, 0)
    assert figures["f1_macro"] == pytest.approx(2 / 7)


def test_one_class_has_no_ranking_figures():
    figures = measure(np.array([1, 1]), np.array([0.9, 0.2]))
    assert (figures["accuracy"], figures["roc_auc"]) == (0.5, None)
