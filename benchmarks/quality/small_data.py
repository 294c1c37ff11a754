"""`fusion` trained on few medical pairs, beside plain cosine and a `default` that never met them.

python -m benchmarks.quality.small_data DATA without_medical.json

That file comes from build_default.py. Each figure is the mean over disjoint splits.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from askonce.features.pairwise.judged import JudgedSimilarity
from askonce.models import make_model
from askonce.models.pair_classifier import arrange
from askonce.models.pretrained.default import read_score
from askonce.pipelines.datasets.splits import Split, at_most, make_split
from benchmarks.data import read_pairs
from benchmarks.quality.default_figures import cosine

SIZES = (50, 200, 500, 1000, 2000)
SEEDS = range(5)


def measure(split: Split, size: int, start: str, seed: int) -> dict[tuple[str, str], float]:
    train, test = at_most(split.train, size, seed), split.test
    known, new = (cosine(at.pairs)[:, np.newaxis] for at in (train, test))
    judged = JudgedSimilarity().fit_transform(arrange(test.pairs)[0])
    scores = {
        "cosine": LogisticRegression(C=1e4).fit(known, train.labels).predict_proba(new),
        "default": read_score(Path(start), judged=True).predict_proba(judged),
        "fusion": make_model("fusion", start=start, seed=seed)
        .fit(train.pairs, train.labels)
        .predict_proba(test.pairs),
    }
    return {
        **{("ROC AUC", name): roc_auc_score(test.labels, p[:, 1]) for name, p in scores.items()},
        **{("accuracy", name): np.mean(p.argmax(1) == test.labels) for name, p in scores.items()},
    }


def main(folder: str, start: str) -> None:
    data = read_pairs(folder, "medical")
    if np.isin(data.hashes, read_score(Path(start)).trained_on).any():
        sys.exit(f"{start} trained on the medical pairs")
    splits = {seed: make_split(data, disjoint=True, seed=seed) for seed in SEEDS}
    curve = {
        size: pd.DataFrame([measure(splits[seed], size, start, seed) for seed in SEEDS]).mean()
        for size in SIZES
    }
    print(pd.DataFrame(curve).T.round(4).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
