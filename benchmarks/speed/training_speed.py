"""Training pairs a second of `bte_cnn_matched`, the default recipe beside the paper's.

python -m benchmarks.speed.training_speed pairs.tsv.gz [ENCODER [PAIRS]]
"""

import sys

import numpy as np
import pandas as pd

from askonce import make_model
from askonce.models.neural.devices import choose_device

# Its 500 steps have one shape, so more would only take longer.
MOST_PAPER_PAIRS = 4000


def pairs_per_second(pairs: np.ndarray, labels: np.ndarray, **settings) -> float:
    """Over one epoch, which includes the recording of any CUDA graphs."""
    model = make_model("bte_cnn_matched", epochs=1, validation_share=0, **settings)
    # A device's first step with each shape pays for loading and planning its kernels.
    warm_up = max(len(pairs) // 10, 32)
    model.fit(pairs[:warm_up], labels[:warm_up])
    return model.fit(pairs, labels).estimator_.details_["pairs_per_second"]


def speed_ratio(pairs: np.ndarray, labels: np.ndarray, encoder: str, device: str = "auto") -> float:
    """On CUDA, each recipe is also timed with its use of graphs reversed."""
    variants = {"default": {}, "paper": {"recipe": "paper"}}
    if choose_device(device) == "cuda":
        variants["default, no graphs"] = {"cuda_graphs": False}
        variants["paper, with graphs"] = {"recipe": "paper", "cuda_graphs": True}
    rates = {}
    for name, settings in variants.items():
        rows = slice(MOST_PAPER_PAIRS if settings.get("recipe") == "paper" else None)
        settings |= {"encoder": encoder, "device": device}
        rates[name] = pairs_per_second(pairs[rows], labels[rows], **settings)
        print(f"{name:18} {rates[name]:8,.1f} pairs a second", flush=True)
    ratio = rates["default"] / rates["paper"]
    print(f"{ratio:.1f} times as fast")
    return ratio


def main(path: str, encoder: str = "bert-base-uncased", count: str = "1600") -> None:
    table = pd.read_csv(path, sep="\t", keep_default_na=False, nrows=int(count))
    speed_ratio(
        table[["question1", "question2"]].to_numpy(), table["is_duplicate"].to_numpy(), encoder
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
