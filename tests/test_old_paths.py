"""The imports and logger names of version 0.1."""

import logging
from importlib import import_module

import pytest

import askonce
from askonce.old_paths import OLD_PATHS

RELEASED = {
    "features": "BasicFeatures FuzzyFeatures InputError SemanticFeatures SideBySideTfidf "
    "TfidfAgreement handcrafted_features top20_selector",
    "models": "PairClassifier default_model make_model model_names",
    "pipelines.search": "Duplicates Match QuestionIndex find_duplicates",
}


@pytest.mark.parametrize("package", RELEASED)
def test_a_released_name_is_the_same_object(package):
    imported = {}
    exec(f"from {package} import *", imported)
    for name in RELEASED[package].split():
        assert imported[name] is getattr(askonce, name)


@pytest.mark.parametrize("old", sorted(set(OLD_PATHS) - {"pipelines.run"}))
def test_an_old_module_gives_what_its_successor_defines(old):
    if old.startswith("models.neural."):
        pytest.importorskip("torch")
    new = import_module(f"askonce.{OLD_PATHS[old].split()[0]}")
    module = import_module(old)
    assert module is not new
    for name, value in vars(new).items():
        if getattr(value, "__module__", None) == new.__name__:
            assert getattr(module, name) is value


def test_an_old_submodule_is_not_the_new_package_of_its_name():
    import_module("askonce.pipelines.search.index")
    from pipelines.search import index

    assert index.QuestionIndex is askonce.QuestionIndex


def test_notices_go_to_the_released_loggers(caplog):
    with caplog.at_level(logging.WARNING):
        askonce.make_model("knn_top20").fit([("a b", "b c"), ("c d", "e"), ("", "f")], [1, 0, 0])
    assert {"features.word_vectors", "models.pair_classifier"} == {at.name for at in caplog.records}
