import pytest
from hypothesis import given
from hypothesis import strategies as st

from askonce.features.text.completion import Vocabulary

TEXTS = ["Late delivery"] * 5 + ["Please delete my card"] * 2 + ["Überweisung für a car", "x" * 90]


@pytest.mark.parametrize(
    ("typed", "whole"),
    [
        ("Where is the del", "Where is the delivery"),
        ("Please del", "Please delete"),
        ("Meine ÜBERW", "Meine ÜBERWeisung"),
        ("One car", "One car"),
        ("Where is the del ", "Where is the del "),
        ("Where is the del?", "Where is the del?"),
        ("I can't", "I can't"),
        ("Open setup.de", "Open setup.de"),
        ("Where is de", "Where is "),
        ("Where is quux", None),
    ],
)
def test_the_last_word_is_finished(typed, whole):
    assert Vocabulary.of(TEXTS).completed(typed) == whole


@given(st.lists(st.text(max_size=30), max_size=5), st.text(max_size=60))
def test_only_the_end_changes(texts, typed):
    whole = Vocabulary.of([*texts, typed + "ing"]).completed(typed)
    assert whole is None or whole.startswith(typed) or typed.startswith(whole)
