"""The checks that `gpu_training` makes of a device. They download nothing.

Each network's step must agree with the CPU's, in floats and in mixed precision. It must learn a
task that needs both questions, score the same on the CPU, and resume where it stopped. CUDA
graphs must leave training as it is. Then BERT-base, with random weights, is timed under both
recipes.
"""

import pickle
import tempfile
import traceback
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from askonce import make_model
from askonce.features.word_vectors.vectors import WordVectors
from askonce.models.neural.devices import choose_device, mixed_precision_of
from askonce.models.neural.networks.layers import collate
from askonce.models.registry import select_models
from askonce.pipelines.training.checkpoints import CheckpointFile
from benchmarks.speed.training_speed import speed_ratio
from benchmarks.toys import DEBERTA_V3, TINY, colour_task, save_random_encoder

LEAST_ACCURACY = 0.95
LARGEST_GAP = 1e-3
# Of a gradient, as a share of its length.
LARGEST_STEP_ERROR = {"no": 1e-3, "bf16": 0.3, "fp16": 0.3}
# A GPU adds up in any order, so two runs drift apart.
LARGEST_RESUMED_GAP = 0.02
LARGEST_GRAPH_GAP = 2e-3
LEAST_RATIO = {"cpu": 2.5, "cuda": 25, "mps": 2.5}
TIMED_PAIRS = {"cpu": 128, "cuda": 64_000, "mps": 1280}
FAMILIES = {
    "bert": TINY,
    "roberta": TINY | {"pad_token_id": 0},
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
    "deberta-v2": TINY | DEBERTA_V3 | {"position_buckets": 256},
    "mpnet": TINY,
}
# It works out its distances on the CPU.
NOT_RECORDABLE = {"mpnet"}

_HALF = {"bf16": torch.bfloat16, "fp16": torch.float16}
_LOSS_SCALE = 1024


class StoppedCheckpoint(CheckpointFile):
    """Keeps the state of step 5, as if the run were killed there, and counts the steps."""

    steps = 0

    def is_due(self) -> bool:
        self.steps += 1
        return self.steps == 5 and not self.resume


def tiny_model(name: str, encoder: str, device: str, **settings):
    words = sorted({word for text in colour_task(200, seed=1)[0].flat for word in text.split()})
    matrix = np.random.default_rng(0).normal(size=(len(words), 16)).astype(np.float32)
    vectors = WordVectors({word: at for at, word in enumerate(words)}, matrix)
    size = {"encoder": encoder} if name.startswith("bte") else {"width": 16}
    usual = {"batch_size": 32, "learning_rate": 3e-3, "patience": None}
    return make_model(name, vectors=vectors, device=device, **usual | size | settings)


def check_step(name: str, encoder: str, device: str) -> bool:
    """The gradient of one batch, from the same weights."""
    pairs, labels = colour_task(64)
    estimator = tiny_model(name, encoder, device, dropout=0.0).estimator
    estimator.details_ = {}
    torch.manual_seed(0)
    start, examples = estimator._start(pairs), estimator.orders_of(pairs)[0]

    # cuDNN would round floats to ten bits, which hides a fault among errors of some percent.
    @torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
    def gradient(device: str, precision: str) -> torch.Tensor:
        network = deepcopy(start).to(device).train()
        estimator._suit_to(device, network)
        with torch.autocast(device, _HALF.get(precision), enabled=precision in _HALF):
            logits = network(*collate(examples, device)).float()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            logits, logits.new_tensor(labels)
        )
        (loss * _LOSS_SCALE).backward()
        return torch.cat(
            [at.grad.cpu().ravel() for at in network.parameters() if at.grad is not None]
        )

    expected, passed = gradient("cpu", "no"), True
    half = mixed_precision_of(device) if estimator.mixed_precision else "no"
    for precision in dict.fromkeys(("no", half)):
        error = float((gradient(device, precision) - expected).norm() / expected.norm())
        print(f"{name:18} gradient in {precision.replace('no', 'fp32')} is off by {error:.1e}")
        passed &= error <= LARGEST_STEP_ERROR[precision]
    return passed


def check_network(name: str, encoder: str, device: str, training_pairs: int = 2000) -> bool:
    pairs, labels = colour_task(200, seed=1)
    model = tiny_model(name, encoder, device, epochs=8).fit(*colour_task(training_pairs))
    moved = pickle.loads(pickle.dumps(model))
    moved.estimator_.device = "cpu"
    gap = np.abs(model.predict_proba(pairs) - moved.predict_proba(pairs)).max()
    accuracy = model.score(pairs, labels)
    print(f"{name:18} accuracy {accuracy:.3f}, largest difference on the CPU {gap:.1e}")
    return accuracy >= LEAST_ACCURACY and gap <= LARGEST_GAP


def check_resuming(name: str, encoder: str, device: str) -> bool:
    pairs, labels = colour_task(320)
    model = tiny_model(name, encoder, device, epochs=1, validation_share=0)
    with tempfile.TemporaryDirectory() as folder:
        files = [StoppedCheckpoint(Path(folder, "state.pt"), resume) for resume in (False, True)]
        whole, resumed = (
            model.fit(pairs, labels, checkpoint=at).predict_proba(pairs) for at in files
        )
    gap, skipped = np.abs(whole - resumed).mean(), files[0].steps - files[1].steps
    print(f"{name:18} resumed after {skipped} steps, mean difference {gap:.1e}")
    return skipped == 5 and gap <= LARGEST_RESUMED_GAP


def check_graphs(family: str, precision: str, **settings) -> bool:
    """Training ends at the same scores with and without them, and the caller's seed is kept."""
    pairs, labels = colour_task(330, most_fillers=12)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(labels))
    settings |= {"epochs": 2, "validation_share": 0, "learning_rate": 1e-3}
    scores, graph = [], torch.cuda.CUDAGraph
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("askonce.models.neural.trainer.mixed_precision_of", return_value=precision),
        patch.object(graph, "replay", autospec=True, side_effect=graph.replay) as replay,
    ):
        encoder = save_random_encoder(Path(folder), pairs.flat, family, **FAMILIES[family])
        torch.manual_seed(1)
        random_state = torch.cuda.get_rng_state()
        for graphs in (False, True):
            model = tiny_model("bte_cnn_matched", encoder, "cuda", cuda_graphs=graphs, **settings)
            scores.append(model.fit(pairs, labels, sample_weight=weights).predict_proba(pairs))
    gap = np.abs(scores[0] - scores[1]).mean()
    print(f"{family:12} {precision:4} replayed {replay.call_count} steps, difference {gap:.1e}")
    return (
        gap <= LARGEST_GRAPH_GAP
        and replay.called == (family not in NOT_RECORDABLE)
        and torch.equal(random_state, torch.cuda.get_rng_state())
    )


def graph_checks() -> list[Callable[[], bool]]:
    return [
        *(partial(check_graphs, family, "no") for family in FAMILIES),
        *(partial(check_graphs, "bert", half, dropout=0.1) for half in _HALF),
    ]


def passes(check: Callable[[], bool]) -> bool:
    """A crash fails its own check only, so that one run on a GPU shows every fault."""
    try:
        passed = check()
    except Exception:
        traceback.print_exc()
        passed = False
    if not passed:
        print("FAILED", flush=True)
    return passed


def all_pass(device: str = "cuda") -> bool:
    choose_device(device)
    # Up to 24 fillers make a pair about 30 tokens long, as Quora's are.
    pairs, labels = colour_task(TIMED_PAIRS[device], most_fillers=24)
    with tempfile.TemporaryDirectory() as folder:
        tiny = save_random_encoder(Path(folder, "tiny"), pairs.flat, **TINY)
        passed = [
            passes(partial(check, name, tiny, device))
            for name in select_models("neural")
            for check in (check_step, check_network, check_resuming)
        ]
        passed += map(passes, graph_checks() if device == "cuda" else [])
        base = save_random_encoder(Path(folder, "base"), pairs.flat)
        passed.append(
            passes(lambda: speed_ratio(pairs, labels, base, device) >= LEAST_RATIO[device])
        )
    print(f"{sum(passed)} passed, {passed.count(False)} failed")
    return all(passed)
