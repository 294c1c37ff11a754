import numpy as np
import pytest

from askonce import InputError
from askonce.models.neural.easy_pairs import draw_by_error
from benchmarks.toys import colour_task


def test_the_drawn_pairs_stand_for_the_batch():
    generator = np.random.default_rng(0)
    errors, gradients = np.linspace(0, 1, 32) ** 4, generator.normal(size=32)
    draws = [draw_by_error(errors, generator) for _ in range(4000)]
    means = [np.mean(gradients[drawn] * weights) for drawn, weights in draws]
    assert np.mean(means) == pytest.approx(gradients.mean(), abs=0.02)
    assert all(len(drawn) < 16 and {27, 28, 29, 30, 31} <= set(drawn) for drawn, _ in draws)


@pytest.mark.parametrize("count", [1, 2, 3, 9])
def test_a_batch_that_is_all_learned_still_gives_a_pair(count):
    generator = np.random.default_rng(0)
    assert all(len(draw_by_error(np.zeros(count), generator)[0]) for _ in range(100))


def test_a_network_learns_from_fewer_pairs(quick_model):
    settings = {"epochs": 8, "learning_rate": 3e-3, "patience": None, "validation_share": 0}
    model = quick_model("bte_cnn_matched", skip_easy=True, **settings).fit(*colour_task(1000))
    assert model.score(*colour_task(200, seed=1)) >= 0.95
    details = model.estimator_.details_
    assert details["trained_pairs"] < 0.7 * 8000
    assert details["history"][-1]["training_accuracy"] >= 0.95


def test_divergence_is_still_an_error(quick_model):
    with pytest.raises(InputError, match="learning_rate"):
        quick_model("bte_mean_matched", skip_easy=True, learning_rate=1e30).fit(*colour_task(200))
