import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.metrics import roc_auc_score

from askonce import make_model
from askonce.features.pairwise import judged
from askonce.features.pairwise.similarity import SimilarityFeatures
from askonce.models.classical.boosting import BoostedTrees
from askonce.models.ours.anchored import AnchoredTrees
from askonce.models.ours.embedding_vote import EmbeddingVote
from askonce.models.ours.ensemble import Ensemble
from askonce.models.registry import resolve_settings
from benchmarks.toys import colour_task


def noisy_cosines(count, seed):
    """Only the first column matters, and the others are there to be overfitted."""
    generator = np.random.default_rng(seed)
    X = generator.random((count, len(SimilarityFeatures.names) + 30))
    return sparse.csr_matrix(X), generator.random(count) < expit(10 * X[:, 0] - 5)


def test_few_pairs_do_not_spoil_a_good_start():
    (X, y), (X_test, y_test) = noisy_cosines(60, 0), noisy_cosines(3000, 1)
    trees = BoostedTrees(n_estimators=200, learning_rate=0.05, max_leaves=128, n_jobs=1)
    anchored, plain = (
        roc_auc_score(y_test, model.fit(X, y).predict_proba(X_test)[:, 1])
        for model in (AnchoredTrees(trees, "cosine"), trees)
    )
    assert anchored > roc_auc_score(y_test, X_test[:, 0].toarray()) - 0.01 > plain


def test_many_pairs_overrule_the_start_and_contributions_add_up():
    X, _ = noisy_cosines(2000, 0)
    y = X[:, -1].toarray().ravel() > 0.5
    model = AnchoredTrees(BoostedTrees(max_leaves=8, n_estimators=8, n_jobs=1)).fit(X, y)
    assert model.score(X, y) > 0.98
    log_odds = logit(model.predict_proba(X)[:, 1])
    np.testing.assert_allclose(model.contributions(X).sum(axis=1), log_odds, atol=1e-4)


def test_the_vote_learns_from_embeddings_but_never_scores_its_own_pairs(tiny_sentence_encoder):
    (pairs, labels), (new, new_labels) = colour_task(3000), colour_task(300, seed=1)
    vote = EmbeddingVote(tiny_sentence_encoder, min_pairs=100)
    assert roc_auc_score(new_labels, vote.fit(pairs, labels).transform(new)) > 0.8
    np.testing.assert_array_equal(vote.transform(new[:1]), vote.transform(new)[:1])
    noise = np.random.default_rng(0).permutation(labels)
    held_out = roc_auc_score(noise, vote.fit_transform(pairs, noise))
    assert held_out < 0.53 < roc_auc_score(noise, vote.transform(pairs))


class Parrot(BaseEstimator):
    """Sure and right on its training pairs; elsewhere it reads the label, if it `can_read`."""

    def __init__(self, can_read):
        self.can_read = can_read

    def fit(self, X, y):
        self.learned_ = dict(zip(X[:, 0], y, strict=True))
        return self

    def predict_proba(self, X):
        guesses = [
            self.learned_.get(a, 0.1 + 0.8 * int(b) if self.can_read else int(a) % 3 / 2)
            for a, b in X
        ]
        return np.column_stack([1 - np.array(guesses), guesses])


def test_the_ensemble_weighs_its_members_on_pairs_that_they_did_not_train_on():
    labels = np.random.default_rng(0).integers(0, 2, 1000)
    pairs = np.column_stack([np.arange(1000), labels]).astype(str).astype(object)
    weights = Ensemble(Parrot(False), Parrot(True)).fit(pairs, labels).details_["weights"]
    assert weights["bte"] > 10 * abs(weights["fusion"])

    reader = Parrot(True).fit(pairs[:0], [])
    three = Ensemble(Parrot(False), Parrot(False)).fit(pairs, labels, trained={"reader": reader})
    assert three.score(np.array([["-1", "0"], ["-1", "1"]], dtype=object), [0, 1]) == 1
    assert max(three.details_["weights"], key=three.details_["weights"].get) == "reader"


@pytest.mark.parametrize("name", ["fusion", "ensemble"])
def test_a_pickle_names_no_folder(name, quick_model, sample, tiny_sentence_encoder):
    model = quick_model(name).fit(sample.pairs[:100], sample.labels[:100])
    assert tiny_sentence_encoder.rpartition("/")[0][:-1].encode() not in pickle.dumps(model)


def test_each_encoder_setting_reaches_the_model_that_can_use_it():
    assert resolve_settings(["fusion"], {"encoder": "onnx"})["fusion"]["encoder"] == "onnx"
    both = resolve_settings(["fusion", "bte_cnn_matched"], {"encoder": "bert"})
    assert (both["fusion"]["encoder"][:6], both["bte_cnn_matched"]["encoder"]) == ("Xenova", "bert")
    given = {"encoder": "bert", "fusion.encoder": "onnx"}
    assert given.items() <= resolve_settings(["ensemble"], given)["ensemble"].items()


@pytest.mark.parametrize(("judge_up_to", "is_judged"), [(58, True), (57, False)])
def test_fusion_is_judged_on_few_pairs_and_its_pickle_holds_the_judge(
    sample, monkeypatch, judge_up_to, is_judged
):
    model = make_model("fusion", judge_up_to=judge_up_to, n_estimators=5)
    pickled = pickle.dumps(model.fit(sample.pairs[::7], sample.labels[::7]))
    assert (len(pickled) > 60e6) == is_judged
    expected = model.predict_proba(sample.pairs[1:9])
    monkeypatch.delattr(judged, "open_judge")
    np.testing.assert_allclose(pickle.loads(pickled).predict_proba(sample.pairs[1:9]), expected)
