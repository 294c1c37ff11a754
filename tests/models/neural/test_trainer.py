import pickle
from copy import deepcopy

import numpy as np
import pytest

pytest.importorskip("torch")

import torch
from accelerate import Accelerator
from sklearn.metrics import log_loss

from askonce import InputError
from askonce.models.neural import devices, scoring, trainer
from askonce.models.neural.bte_classifier import BteClassifier
from benchmarks.toys import colour_task

TASK = colour_task(200)


def test_the_rate_rises_then_falls():
    factors = [trainer.rate_factor(step, 6, warmup=0.3, decay=True) for step in range(6)]
    assert factors == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert {trainer.rate_factor(step, 6, warmup=0, decay=False) for step in range(6)} == {1}


def test_training_stops_early_and_keeps_the_best_weights(quick_model):
    pairs, labels = colour_task(100, seed=1)
    distinct = pairs[:, 0] != pairs[:, 1]
    contrary = (pairs[distinct], 1 - labels[distinct])
    model = quick_model("deep_arch1", epochs=30, batch_size=16, calibrate=False)
    history = model.fit(*TASK, validation=contrary).estimator_.details_["history"]
    losses = [point["validation_loss"] for point in history]
    assert len(losses) == np.argmin(losses) + 3 < 30
    assert log_loss(contrary[1], model.predict_proba(contrary[0])) == pytest.approx(min(losses))


def test_calibration_restores_the_share_that_balanced_sampling_hides(quick_model):
    pairs, _ = colour_task(1000, most_fillers=8)
    labels = (np.random.default_rng(1).random(1000) < 0.15).astype(int)

    def mean_score(calibrate):
        model = quick_model(
            "bte_mean_matched", calibrate=calibrate, validation_share=0.3, learning_rate=3e-3
        )
        return model.fit(pairs, labels).predict_proba(pairs)[:, 1].mean()

    assert mean_score(calibrate=True) == pytest.approx(0.15, abs=0.05)
    assert mean_score(calibrate=False) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("capabilities", "precision"), [({}, "no"), ({"amx_bf16": True}, "bf16")])
def test_a_cpu_gets_bf16_only_if_it_has_it(monkeypatch, capabilities, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    assert devices.mixed_precision_of("cpu") == precision


def test_models_of_different_precision_train_in_one_process(quick_model, monkeypatch):
    def scores(precision):
        monkeypatch.setattr(trainer, "mixed_precision_of", lambda _: precision)
        return quick_model("bte_cnn_matched").fit(*TASK).predict_proba(TASK[0])

    assert 0 < np.abs(scores("bf16") - scores("no")).max() < 0.05


def test_a_long_cpu_run_is_announced(quick_model, monkeypatch, caplog):
    quick_model("bte_cnn_matched", epochs=2).fit(*TASK)
    assert "hours" not in caplog.text
    monkeypatch.setattr(trainer, "_LONG_RUN_SECONDS", 0)
    quick_model("bte_cnn_matched", epochs=2).fit(*TASK)
    assert all(words in caplog.text for words in ("hours", "fewer pairs", "MiniLM"))


def test_a_full_gpu_gets_advice(quick_model, monkeypatch):
    def overflow(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")

    monkeypatch.setattr(trainer, "collate", overflow)
    with pytest.raises(InputError, match="Try batch_size="):
        quick_model("deep_arch1").fit(*TASK)


def test_a_device_that_is_not_there(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="device='cpu'"):
        devices.choose_device("cuda")


def test_divergence_is_an_error_and_not_a_model(quick_model):
    with pytest.raises(InputError, match="learning_rate"):
        quick_model("bte_mean_matched", learning_rate=1e30).fit(*TASK)


@pytest.mark.parametrize("settings", [{}, {"skip_easy": True, "learning_rate": 3e-3}])
def test_resuming_gives_the_same_model_in_the_batches_that_it_began_with(
    quick_model, monkeypatch, settings
):
    class Memory:
        state = None

        def load(self):
            return self.state

        def is_due(self):
            return True

        def save(self, state):
            if state["outcome"]["step"] == 20:
                self.state = deepcopy(state)

    model = quick_model("bte_mean_matched", epochs=6, patience=None, **settings)
    checkpoint = Memory()
    expected = model.fit(*TASK, checkpoint=checkpoint).predict_proba(TASK[0])
    monkeypatch.setattr(BteClassifier, "_usual_batch_and_rate", lambda *_: (64, 1e-3))
    details = model.fit(*TASK, checkpoint=checkpoint).estimator_.details_
    assert (details["batch_size"], details["epochs"]) == (32, 6)
    np.testing.assert_array_equal(model.predict_proba(TASK[0]), expected)


def test_other_processes_wait_for_days(quick_model, monkeypatch):
    made = []
    monkeypatch.setattr(
        trainer, "Accelerator", lambda **how: made.append(Accelerator(**how)) or made[-1]
    )
    quick_model("deep_arch1").fit(*TASK)
    assert made[0].init_handler.to_kwargs()["timeout"].days >= 1


def test_mps_gets_the_attention_that_takes_dropout_without_gradients(quick_model):
    estimator = quick_model("bte_cnn_matched", "paper", trainable_layers=1).estimator
    for device, attention in (("cuda", "sdpa"), ("mps", "eager")):
        estimator.details_ = {}
        estimator._suit_to(device, network := estimator._start(TASK[0]))
        assert network.encoder.config._attn_implementation == attention


@pytest.mark.parametrize(("precision", "attention"), [("bf16", "eager"), ("no", "sdpa")])
def test_a_cpu_gets_the_attention_that_is_quick_in_its_precision(
    quick_model, monkeypatch, precision, attention
):
    monkeypatch.setattr("askonce.models.neural.devices.mixed_precision_of", lambda _: precision)
    estimator = quick_model("bte_cnn_matched").estimator
    estimator.details_ = {}
    estimator._suit_to("cpu", network := estimator._start(TASK[0]))
    assert network.encoder.config._attn_implementation == attention


def test_scoring_takes_smaller_batches_on_a_crowded_gpu(quick_model, monkeypatch):
    model = quick_model("deep_arch1").fit(*TASK)
    expected, collate = model.predict_proba(TASK[0]), scoring.collate

    def crowded(batch, device):
        if len(batch) > 20:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")
        return collate(batch, device)

    monkeypatch.setattr(scoring, "collate", crowded)
    np.testing.assert_allclose(model.predict_proba(TASK[0]), expected, atol=1e-5)


@pytest.mark.parametrize("fault", ["out of memory", "no kernel image is available for execution"])
def test_scoring_moves_to_the_cpu_from_a_full_or_old_gpu(quick_model, monkeypatch, caplog, fault):
    def failing(_):
        raise RuntimeError(f"CUDA error: {fault}")

    model = quick_model("deep_arch1").fit(*TASK)
    loaded, expected = pickle.loads(pickle.dumps(model)), model.predict_proba(TASK[0])
    monkeypatch.setattr(devices, "choose_device", failing)
    for _ in range(2):
        np.testing.assert_allclose(loaded.predict_proba(TASK[0]), expected, atol=1e-5)
    assert caplog.text.count("so the CPU does") == 1
