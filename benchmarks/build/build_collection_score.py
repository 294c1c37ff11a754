"""Rebuild the score that `find` ranks by, and measure it on each collection that it left out.

python -m benchmarks.build.build_collection_score DATA

Cosine is what sentence-transformers and semhash rank by. Hadoop is never trained on.
"""

import json
import sys
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from askonce.features.collection.signals import SIGNAL_NAMES, Neighbourhoods
from askonce.features.encoders.loading import DEFAULT_ENCODER, open_encoder
from askonce.features.text.conflicts import LONE_CONFLICT_NAMES
from askonce.models.pretrained import default
from askonce.models.pretrained.collection_score import (
    WEIGHTS_FILE,
    collection_probabilities,
    conflicts_in,
)
from askonce.pipelines.search.find.candidates import candidates_of, distinct_pairs
from askonce.pipelines.search.find.finder import DEFAULT_THRESHOLD
from benchmarks import known_duplicates

# Banking's labels are intents, which are wider than one question.
CALIBRATED_ON = ("medical", "quora")
# Quora's candidates below this cosine are nearly all negatives, and many.
LEAST_COSINE = 0.5
POSITIVES_A_TEXT = 3


@dataclass
class Prepared:
    labelled: known_duplicates.Labelled
    neighbourhoods: Neighbourhoods
    candidates: np.ndarray

    def __post_init__(self) -> None:
        # Conflicts are too rare here to learn four weights, so `default` gives their proportions.
        pairs = self.candidates[self.neighbourhoods.signals(self.candidates)[:, 0] > LEAST_COSINE]
        conflict = conflicts_in(self.neighbourhoods, pairs) @ conflict_proportions()
        self.features = np.column_stack([self.neighbourhoods.signals(pairs), conflict])
        self.labels = self.labelled.in_one_group(pairs)
        # A group of n texts has n² pairs, which would let a few large groups outweigh the rest.
        others = np.bincount(self.labelled.group)[self.labelled.group[pairs[:, 0]]] - 1
        self.shares = np.where(self.labels, POSITIVES_A_TEXT / others.clip(POSITIVES_A_TEXT), 1)


def conflict_proportions() -> np.ndarray:
    weights = default.read_score(default.WEIGHTS_FILE).weights
    return np.array([weights[name] for name in LONE_CONFLICT_NAMES])


def fit(training: dict[str, Prepared]) -> dict:
    """Weights that all the collections share, though each has an intercept of its own."""
    offsets = np.eye(len(training))
    tables = [
        np.column_stack([part.features, np.tile(3 * offset, (len(part.labels), 1))])
        for part, offset in zip(training.values(), offsets, strict=True)
    ]
    shares = [1000 * at.shares / at.shares[at.labels].sum() for at in training.values()]
    labels = np.hstack([part.labels for part in training.values()])
    model = LogisticRegression(C=30, solver="newton-cholesky", fit_intercept=False)
    line = model.fit(np.vstack(tables), labels, np.hstack(shares)).coef_[0]
    weights = [*line[: len(SIGNAL_NAMES)], *line[len(SIGNAL_NAMES)] * conflict_proportions()]
    intercepts = dict(zip(training, 3 * line[-len(training) :], strict=True))
    return {
        "encoder": {"name": DEFAULT_ENCODER, "sha256": open_encoder().fingerprint},
        "weights": dict(zip(SIGNAL_NAMES + LONE_CONFLICT_NAMES, np.round(weights, 3), strict=True)),
        "intercept": round(fmean(intercepts[at] for at in CALIBRATED_ON if at in training), 3),
    }


def cosines(texts: list[str]) -> np.ndarray:
    vectors = open_encoder().encode(texts)
    return vectors @ vectors.T


def report_ranking(name: str, part: Prepared, stored: dict) -> float:
    """Over all pairs; for Quora, over each question's 10 nearest."""
    vectors = open_encoder().encode(part.labelled.texts)
    if name == "quora":
        import faiss

        found = faiss.knn(vectors, vectors, 11, faiss.METRIC_INNER_PRODUCT)[1]
        pairs = distinct_pairs(np.column_stack([np.arange(len(found)).repeat(11), found.ravel()]))
        plain = np.vecdot(vectors[pairs[:, 0]], vectors[pairs[:, 1]])
    else:
        pairs = np.column_stack(np.triu_indices(len(vectors), 1))
        plain = (vectors @ vectors.T)[*pairs.T]
    ours = collection_probabilities(part.neighbourhoods, pairs, stored)
    truths = {name: part.labelled.is_linked(pairs)}
    if name == "quora":
        truths["quora, with implied duplicates"] = part.labelled.in_one_group(pairs)
    ratios = []
    for title, truth in truths.items():
        new, old = (average_precision_score(truth, scores) for scores in (ours, plain))
        ratios.append(new / old)
        print(f"{title}: average precision {new:.3f}, cosine's {old:.3f}, {new / old:.3f} times")
    called = truths[list(truths)[-1]][ours >= DEFAULT_THRESHOLD]
    recall = called.sum() / truths[list(truths)[-1]].sum()
    print(
        f"  at {DEFAULT_THRESHOLD}: precision {called.mean():.3f}, recall {recall:.3f}", flush=True
    )
    return ratios[0]


def report_top_five(folder: str, stored: dict) -> None:
    """From both ends of each link. An exact copy is found by either method."""
    labelled = known_duplicates.hadoop(folder)
    neighbourhoods, pairs = candidates_of(labelled.texts, open_encoder())
    ours = np.zeros((len(labelled.texts),) * 2)
    ours[*pairs.T] = ours[*pairs.T[::-1]] = collection_probabilities(neighbourhoods, pairs, stored)
    plain = cosines(labelled.texts) - 2 * np.eye(len(ours))
    a, b = np.vstack([labelled.links, labelled.links[:, ::-1]]).T
    new, old = (np.mean((a == b) | ((at[a] >= at[a, b, None]).sum(1) <= 5)) for at in (ours, plain))
    print(f"hadoop: in the top 5 for {new:.3f} of {len(a)}, cosine's {old:.3f}")


def main(folder: str) -> None:
    prepared = {}
    for name in ("banking", "medical", "quora"):
        labelled = getattr(known_duplicates, name)(folder)
        prepared[name] = Prepared(labelled, *candidates_of(labelled.texts, open_encoder()))
    shipped = fit(prepared)
    WEIGHTS_FILE.write_text(json.dumps(shipped, indent=2) + "\n", encoding="utf-8")
    ratios = [
        report_ranking(name, part, fit({key: prepared[key] for key in prepared if key != name}))
        for name, part in prepared.items()
    ]
    print(f"{fmean(ratios):.3f} times cosine's on average")
    report_top_five(folder, shipped)


if __name__ == "__main__":
    main(*sys.argv[1:])
