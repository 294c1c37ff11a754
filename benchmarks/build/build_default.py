"""Rebuild the `default` model's files, and measure it on domains that it was not fitted on.

python -m benchmarks.build.build_default DATA [OUT]

It has two sets of weights: one with the judge's signals, and one for where there is no judge.
OUT receives without_medical.json and without_covid.json, which were fitted without those pairs.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from askonce.features.encoders.loading import DEFAULT_ENCODER, open_encoder
from askonce.features.pairwise.entailment import JUDGE_SIGNAL_NAMES
from askonce.features.pairwise.judged import JudgedSimilarity
from askonce.features.pairwise.similarity import SimilarityFeatures
from askonce.features.text.conflicts import LONE_CONFLICT_NAMES
from askonce.models.pair_classifier import arrange
from askonce.models.pretrained.default import WEIGHTS_FILE
from askonce.pipelines.datasets.pairs import LabelledPairs
from askonce.pipelines.datasets.splits import at_most
from benchmarks.build.near_misses import near_misses
from benchmarks.data import PAWS_TRAINING_ROWS, quora_training_pairs, read_pairs

COSINES = ["cosine", "cosine_beyond_shared_words"]
PLAIN_NAMES = [*COSINES, *LONE_CONFLICT_NAMES]
# The judge knows names better than the rule does.
JUDGED_NAMES = [name for name in (*PLAIN_NAMES, *JUDGE_SIGNAL_NAMES) if "names" not in name]
QUORA_PAIRS = 5000
NEAR_MISSES_A_KIND = 200
# PAWS has sentences, not questions, and the near misses are only labelled by rule.
SHARES = {"quora": 1, "medical": 1, "covid": 0.5, "paws": 0.3, "near misses": 0.4}


@dataclass
class Domain:
    data: LabelledPairs
    plain: pd.DataFrame
    judged: pd.DataFrame


def training_domains(folder: str) -> dict[str, Domain]:
    quora = at_most(quora_training_pairs(folder), QUORA_PAIRS, seed=0)
    edited = near_misses(quora.pairs[quora.labels == 1], NEAR_MISSES_A_KIND)
    parts = {
        "quora": quora,
        "medical": read_pairs(folder, "medical"),
        "covid": read_pairs(folder, "covid"),
        "paws": read_pairs(folder, "paws")[:PAWS_TRAINING_ROWS],
        "near misses": LabelledPairs.of(edited, np.zeros(len(edited), dtype=int)),
    }
    extractors = [
        kind().fit().set_output(transform="pandas")
        for kind in (SimilarityFeatures, JudgedSimilarity)
    ]
    return {
        name: Domain(data, *(each.transform(arrange(data.pairs)[0]) for each in extractors))
        for name, data in parts.items()
    }


def fit(domains: dict[str, Domain], kind: str, names: list[str]) -> dict:
    """Weights for all domains, and the intercept of Quora at even odds.

    Each other domain gets an offset that is then dropped, since each draws the line elsewhere.
    """
    tables, labels, shares = [], [], []
    for name, domain in domains.items():
        offsets = {other: float(other == name) for other in ("medical", "covid", "paws")}
        tables.append(getattr(domain, kind)[names].assign(**offsets))
        labels.append(domain.data.labels)
        shares.append(1000 * SHARES[name] / np.bincount(labels[-1])[labels[-1]])
    model = LogisticRegression(C=3, tol=1e-8, max_iter=1000)
    model.fit(pd.concat(tables), np.concatenate(labels), np.concatenate(shares))
    weights = dict(zip(names, model.coef_[0].round(3).tolist(), strict=False))
    return {"weights": weights, "intercept": round(float(model.intercept_[0]), 3)}


def build(domains: dict[str, Domain], path: Path) -> pd.Series:
    stored = {
        "encoder": {"name": DEFAULT_ENCODER, "sha256": open_encoder().fingerprint},
        **fit(domains, "plain", PLAIN_NAMES),
        "judged": fit(domains, "judged", JUDGED_NAMES),
    }
    path.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")
    hashes = np.unique(np.hstack([domain.data.hashes for domain in domains.values()]))
    np.save(path.with_suffix(".npy"), hashes)
    return pd.Series(stored["judged"]["weights"])


def main(folder: str, out: str = "artifacts") -> None:
    domains = training_domains(folder)
    print({name: len(domain.data) for name, domain in domains.items()})
    build(domains, WEIGHTS_FILE)
    for name in ("medical", "covid"):
        rest = {other: domains[other] for other in domains if other != name}
        weights, domain = build(rest, Path(out, f"without_{name}.json")), domains[name]
        scores = domain.judged[weights.index] @ weights, domain.plain["cosine"]
        ours, plain = (roc_auc_score(domain.data.labels, each) for each in scores)
        print(f"{name}, left out: ROC AUC {ours:.4f}, cosine's {plain:.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
