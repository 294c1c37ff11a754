"""What surrounds a graph, with a stand-in for it. benchmarks/cuda_checks.py tries real ones."""

import logging

import numpy as np
import pytest

pytest.importorskip("torch")

from askonce.models.neural import cuda_graphs, trainer
from askonce.models.neural.networks.layers import WIDTH_STEPS
from benchmarks.toys import colour_task

PAIRS, LABELS = colour_task(330, most_fillers=12)
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, len(LABELS))


class StandInRecorder:
    """As a graph does, it knows only the tensors that were there when it recorded."""

    def __init__(self, most_recordings):
        self.room, self.replays = most_recordings, 0

    def run_and_record(self, backward, batch):
        figures = backward(batch)
        if not self.room:
            raise RuntimeError("CUDA out of memory")
        self.room -= 1
        weights = backward.func.__self__.trainable
        gradients = [weight.grad for weight in weights]

        def replay():
            assert all(at.grad is gradient for at, gradient in zip(weights, gradients, strict=True))
            self.replays += 1
            figures.copy_(backward(batch))

        return figures, cuda_graphs.Recording(replay, batch, figures)


@pytest.fixture
def fit(quick_model, monkeypatch):
    monkeypatch.setitem(WIDTH_STEPS, "cpu", WIDTH_STEPS["cuda"])
    monkeypatch.setattr(trainer, "mixed_precision_of", lambda _: "no")
    start = trainer.Trainer.__init__

    def fit(recorder=None):
        def start_with_graphs(self, *arguments):
            start(self, *arguments)
            self.graphs = recorder and cuda_graphs.CudaGraphs(self.optimizer)

        monkeypatch.setattr(cuda_graphs, "Recorder", lambda: recorder)
        monkeypatch.setattr(trainer.Trainer, "__init__", start_with_graphs)
        model = quick_model("bte_cnn_matched", epochs=2, validation_share=0, learning_rate=1e-3)
        model.fit(PAIRS, LABELS, sample_weight=WEIGHTS)
        return model.predict_proba(PAIRS).tolist(), model.estimator_.details_["history"]

    return fit


def test_replays_give_the_same_model_and_the_same_curve(fit):
    recorder = StandInRecorder(most_recordings=8)
    assert fit(recorder) == fit()
    assert recorder.replays == 20 - (8 - recorder.room) > 0


@pytest.mark.parametrize("most_recordings", [0, 1])
def test_a_failed_recording_counts_no_batch_twice(fit, caplog, most_recordings):
    caplog.set_level(logging.INFO, "models")
    assert fit(StandInRecorder(most_recordings)) == fit()
    assert caplog.text.count("Going on without CUDA graphs: CUDA out of memory") == 1
