"""The CUDA checks, and then the longest training on real pairs that fits the time that is left.

python -m benchmarks.gpu_training DATA ENCODER [MINUTES [DEVICE]]

It trains `bte_cnn_matched`, stops early on Wang's dev pairs, and scores Wang's test pairs once.
With a folder as ENCODER, nothing is downloaded.
"""

import logging
import sys
import time
from pathlib import Path

import askonce
from benchmarks.cuda_checks import TIMED_PAIRS, all_pass
from benchmarks.data import read_pairs

MODEL = "bte_cnn_matched"
MOST_EPOCHS = 12
# The rest goes on validation, scoring and saving.
TRAINING_SHARE = 0.6


def pairs_a_second(folder: str, settings: dict) -> float:
    timed = read_pairs(folder, "quora")[: TIMED_PAIRS[settings["device"]]]
    model = askonce.make_model(MODEL, epochs=1, validation_share=0, **settings)
    return model.fit(timed.pairs, timed.labels).estimator_.details_["pairs_per_second"]


def train_until(end: float, folder: str, settings: dict) -> None:
    # Implied pairs would make an epoch's length a guess.
    settings = settings | {"implied_draws": 0}
    affordable = int(pairs_a_second(folder, settings) * (end - time.monotonic()) * TRAINING_SHARE)
    if affordable < 100:
        sys.exit("No time is left to train.")
    available = len(read_pairs(folder, "quora")) + len(read_pairs(folder, "quora_extra"))
    epochs = min(max(affordable // available, 1), MOST_EPOCHS)
    pairs, extra, valid, test = (
        str(Path(folder, "quora", f"{name}.tsv.gz"))
        for name in ("pairs", "extra", "wang_dev", "wang_test")
    )
    how = {"valid": valid, "test": test, "limit": affordable}
    print(askonce.run(MODEL, [pairs, extra], settings=settings | {"epochs": epochs}, **how))


def main(folder: str, encoder: str, minutes: str = "9", device: str = "cuda") -> None:
    end = time.monotonic() + 60 * float(minutes)
    passed = all_pass(device)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    train_until(end, folder, {"encoder": encoder, "device": device})
    sys.exit(not passed)


if __name__ == "__main__":
    main(*sys.argv[1:])
