import numpy as np
import pytest
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

from askonce import ArgumentError, DataError, make_model
from askonce.pipelines.datasets.splits import at_most, make_split
from benchmarks.data import read_pairs


@pytest.mark.parametrize("name", ["xgb_char_tfidf", "knn_char_tfidf", "decision_tree_word_tfidf"])
def test_on_300_medical_pairs_probabilities_beat_the_majority_class(real_data, name):
    split = make_split(at_most(read_pairs(real_data, "medical"), 1000, 7), limit=300, seed=7)
    model = make_model(name).fit(split.train.pairs, split.train.labels)
    assert log_loss(split.test.labels, model.predict_proba(split.test.pairs)) < 0.66
    nothing_shared = [(question, "n/a") for question in split.test.pairs[:, 0]]
    assert np.median(model.predict_proba(nothing_shared)[:, 1]) < 0.25


def test_labels_that_mean_nothing_give_probabilities_near_their_share(sample):
    labels = np.random.default_rng(0).random(300) < 0.3
    model = make_model("decision_tree_word_tfidf").fit(sample.pairs[:300], labels)
    assert model.n_train_ == 300
    assert abs(model.predict_proba(sample.pairs[300:])[:, 1] - labels.mean()).mean() < 0.08


def test_a_setting_of_the_users_is_never_resized(sample):
    labels = np.random.default_rng(0).random(400) < 0.5
    model = make_model("decision_tree_word_tfidf", max_depth=9).fit(sample.pairs, labels)
    assert model.estimator_[-1].max_depth == 9


def test_the_papers_recipe_is_left_as_it_is(sample):
    assert (
        make_model("knn_word_tfidf", recipe="paper").fit(sample.pairs, sample.labels).line_ is None
    )


@pytest.mark.parametrize(
    "name", ["xgb_word_tfidf", "knn_word_tfidf", "gbm_word_tfidf", "fusion", "cosine", "deep_arch1"]
)
def test_heavier_duplicates_raise_the_scores(quick_model, sample, name):
    settings = (
        {"epochs": 4, "batch_size": 16, "learning_rate": 0.03, "calibrate": False, "patience": None}
        if name == "deep_arch1"
        else {}
    )
    pairs, labels = np.vstack([sample.pairs[:200], [["", "Why?"]]]), np.r_[sample.labels[:200], 1]
    light, heavy = (
        quick_model(name, **settings)
        .fit(pairs, labels, sample_weight=np.where(labels, weight, 1))
        .predict_proba(sample.pairs[200:])[:, 1]
        .mean()
        for weight in (0.1, 10)
    )
    assert heavy > light + 0.05


def test_wrong_weights_are_refused(sample):
    for weights in ([1, 2], -np.ones(400), np.full(400, np.nan)):
        with pytest.raises(DataError, match="sample_weight"):
            make_model("knn_word_tfidf").fit(sample.pairs, sample.labels, sample_weight=weights)


def test_a_search_takes_the_names_of_set(sample):
    model = make_model("xgb_word_tfidf", n_estimators=5)
    grid = {"max_depth": [1, 3], "max_terms": [20]}
    best = GridSearchCV(model, grid, cv=2).fit(sample.pairs, sample.labels).best_estimator_
    assert best.estimator_[-1].max_depth in grid["max_depth"]
    assert len(best.estimator_[0].columns_) == 20


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("adaboost_top20", {"max_depth": 2, "learning_rate": 0.3}),
        ("knn_char_tfidf", {"n_components": 7, "ngram_range": (1, 2)}),
        ("fusion", {"max_terms": 9, "judge_up_to": 3, "start": "cosine", "max_leaves": 5}),
        ("ensemble", {"learning_rate": 0.3, "fusion.learning_rate": 0.2, "encoder": "other"}),
    ],
)
def test_set_params_does_what_make_model_does(name, settings):
    changed, made = make_model(name).set_params(**settings), make_model(name, **settings)
    assert repr(changed.get_params()) == repr(made.get_params())


def test_a_name_that_cannot_be_searched_says_so():
    with pytest.raises(ArgumentError, match="Did you mean max_depth"):
        make_model("xgb_top20").set_params(max_dept=2)
    with pytest.raises(ArgumentError, match="changes the model's steps"):
        make_model("xgb_top20").set_params(recipe="paper")
