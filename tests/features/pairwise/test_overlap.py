import math

import pytest

from askonce.features.pairwise.overlap import OverlapFeatures


def test_the_values_of_a_worked_example():
    overlap = OverlapFeatures().fit([("red fox", "red hen"), ("red owl", "a hen")])
    (row,) = overlap.transform([("Why 2 red hens?", "Why no red foxes in Peru?")])
    values = dict(zip(overlap.names, row.tolist(), strict=True))
    unseen, red, hen = math.log(5), math.log(5 / 3), math.log(5 / 2)
    expected = {
        "shared_idf": unseen + red,
        "unshared_idf_q1": unseen + hen,
        "commonest_unshared_q1": hen,
        "shared_content": 1,
        "same_first_word": 1,
        "same_last_word": 0,
        "same_question_word": 1,
        "common_start": 1,
        "bigram_jaccard": 0,
        "ordered_part": 2 / 6,
        "unshared_numbers_q1": 1,
        "unshared_names_q2": 1,
        "negation_conflict": 1,
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected)
