"""Check training on a GPU, with no network: see `cuda_checks`.

python -m benchmarks.gpu_training [--device cuda] [--data DATA --encoder FOLDER] [--minutes 9]

With Quora's pairs and an encoder's folder, the rest of the time goes to `bte_cnn_matched`, which
stops early on Wang's dev pairs and scores Wang's test pairs once. It reads and saves without
askonce's tables and runs, so that a bare host needs only the neural extra's packages, scikit-learn,
pandas and lazy_loader.
"""

import argparse
import csv
import logging
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from askonce import make_model
from askonce.models.inputs import hashes_of
from benchmarks.cuda_checks import all_pass

MODEL = "bte_cnn_matched"
MOST_EPOCHS = 12
# A trial on so many tells how many pairs the time allows.
TRIAL_PAIRS = {"cpu": 128, "cuda": 12_800, "mps": 1280}
# The rest goes on validation and scoring.
TRAINING_SHARE = 0.6


def read(folder: Path, *names: str) -> tuple[np.ndarray, np.ndarray]:
    columns = ["is_duplicate", "question1", "question2"]
    wang = {"names": [*columns, "id"], "quoting": csv.QUOTE_NONE}
    table = pd.concat(
        pd.read_table(
            folder / f"quora/{name}.tsv.gz", na_filter=False, **(wang if "wang" in name else {})
        )
        for name in names
    )
    return table[columns[1:]].to_numpy(object), table[columns[0]].to_numpy()


def train_until(end: float, folder: Path, settings: dict) -> None:
    pairs, labels = read(folder, "pairs", "extra")
    valid, test = read(folder, "wang_dev"), read(folder, "wang_test")
    is_held_out = np.isin(hashes_of(pairs), hashes_of(np.vstack([valid[0], test[0]])))
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~is_held_out))
    timed = rows[: TRIAL_PAIRS[settings["device"]]]
    trial = make_model(MODEL, epochs=1, validation_share=0, **settings)
    rate = trial.fit(pairs[timed], labels[timed]).estimator_.details_["pairs_per_second"]
    if (affordable := int(rate * (end - time.monotonic()) * TRAINING_SHARE)) < 100:
        sys.exit("No time is left to train.")
    rows, epochs = rows[:affordable], min(max(affordable // len(rows), 1), MOST_EPOCHS)
    model = make_model(MODEL, epochs=epochs, **settings).fit(pairs[rows], labels[rows], valid)
    print(f"{len(rows):,} pairs, {epochs} epochs: accuracy {model.score(*test):.4f} on Wang's test")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--device", default="cuda", choices=TRIAL_PAIRS)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--encoder")
    parser.add_argument("--minutes", type=float, default=9)
    given = parser.parse_args()
    if (given.data is None) != (given.encoder is None):
        parser.error("Give --data and --encoder together.")
    end = time.monotonic() + 60 * given.minutes
    passed = all_pass(given.device)
    if given.data:
        logging.basicConfig(level=logging.INFO, format="%(message)s")
        train_until(end, given.data, {"encoder": given.encoder, "device": given.device})
    sys.exit(not passed)


if __name__ == "__main__":
    main()
