"""Rebuild the `default` model's files, and measure its method on domains that it never met.

python -m benchmarks.build.build_default DATA [OUT]

The medical and the COVID pairs are each left out of both the choice of features and the fit.
OUT receives those two models, as without_medical.json and without_covid.json.
"""

import json
import sys
import zlib
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from askonce.features.encoders.loading import DEFAULT_ENCODER, open_encoder
from askonce.features.pairwise.similarity import SimilarityFeatures
from askonce.features.text.strings import normalise
from askonce.models.pair_classifier import arrange
from askonce.models.pretrained.default import WEIGHTS_FILE
from askonce.pipelines.datasets.pairs import LabelledPairs
from askonce.pipelines.datasets.splits import at_most
from benchmarks.build.near_misses import near_misses
from benchmarks.data import PAWS_TRAINING_ROWS, read_other, read_pairs

NAMES = list(SimilarityFeatures.names)
OPTIONAL = ("cosine_beyond_shared_words", "lost_word", "word_overlap", "length", "length_gap")
COSINE = pd.Series({"cosine": 1.0})
QUORA_PAIRS = 8000
NEAR_MISSES_A_KIND = 300
BANKING_NEIGHBOURS = 60
# PAWS has sentences, not questions, and the near misses are only labelled by rule.
SHARES = {"quora": 1, "banking": 1, "medical": 1, "covid": 1, "paws": 0.3, "near misses": 0.2}
QUESTION_DOMAINS = ("quora", "banking", "medical", "covid")


@dataclass
class Domain:
    data: LabelledPairs
    features: pd.DataFrame


def banking_pairs(folder: str) -> LabelledPairs:
    """Each question with one of its neighbours. They are duplicates if they have one intent."""
    table = read_other(folder, "banking_queries.csv")
    texts, intents = table["text"].map(normalise).to_numpy(object), table["category"].to_numpy()
    vectors, rows = open_encoder().encode(texts.tolist()), np.arange(len(texts))
    ranks = np.random.default_rng(0).integers(1, BANKING_NEIGHBOURS, len(texts))
    others = np.argsort(-vectors @ vectors.T, kind="stable")[rows, ranks]
    return LabelledPairs.of(np.c_[texts, texts[others]], 1 * (intents == intents[others]))


def training_domains(folder: str) -> dict[str, Domain]:
    quora = read_pairs(folder, "quora_extra")
    for benchmark in ("quora", "wang_dev", "wang_test"):
        quora = quora[~np.isin(quora.hashes, read_pairs(folder, benchmark).hashes)]
    quora = at_most(quora, QUORA_PAIRS, seed=0)
    edited = near_misses(quora.pairs[quora.labels == 1], NEAR_MISSES_A_KIND)
    parts = {
        "quora": quora,
        "banking": banking_pairs(folder),
        "medical": read_pairs(folder, "medical"),
        "covid": read_pairs(folder, "covid"),
        "paws": read_pairs(folder, "paws")[:PAWS_TRAINING_ROWS],
        "near misses": LabelledPairs.of(edited, np.zeros(len(edited), dtype=int)),
    }
    features = SimilarityFeatures().fit().set_output(transform="pandas")
    return {
        name: Domain(data, features.transform(arrange(data.pairs)[0]))
        for name, data in parts.items()
    }


def fit(domains: dict[str, Domain], names: list[str]) -> tuple[pd.Series, float]:
    """Weights for all domains, and the intercept of Quora at even odds.

    Each other domain gets an offset that is then dropped, since each draws the line elsewhere.
    """
    tables, labels, shares = [], [], []
    for name, domain in domains.items():
        offsets = {other: float(other == name) for other in (*QUESTION_DOMAINS[1:], "paws")}
        tables.append(domain.features[names].assign(**offsets))
        labels.append(domain.data.labels)
        shares.append(1000 * SHARES[name] / np.bincount(labels[-1])[labels[-1]])
    model = LogisticRegression(C=10, tol=1e-8, max_iter=1000)
    model.fit(pd.concat(tables), np.concatenate(labels), np.concatenate(shares))
    return pd.Series(model.coef_[0, : len(names)], names), float(model.intercept_[0])


def without(domains: dict[str, Domain], left_out: str) -> dict[str, Domain]:
    return {name: domain for name, domain in domains.items() if name != left_out}


def auc(domain: Domain, weights: pd.Series) -> float:
    return roc_auc_score(domain.data.labels, domain.features[weights.index] @ weights)


def choose(domains: dict[str, Domain]) -> list[str]:
    """The features with the best mean ROC AUC on a domain that is left out of the fit."""

    def left_out_auc(names: list[str]) -> float:
        return fmean(
            auc(domains[name], fit(without(domains, name), names)[0])
            for name in QUESTION_DOMAINS
            if name in domains
        )

    dropped = (some for size in range(len(OPTIONAL) + 1) for some in combinations(OPTIONAL, size))
    return max(([name for name in NAMES if name not in some] for some in dropped), key=left_out_auc)


def build(domains: dict[str, Domain], path: Path) -> pd.Series:
    weights, intercept = fit(domains, choose(domains))
    weights = weights.reindex(NAMES, fill_value=0).round(3)
    stored = {
        "encoder": {"name": DEFAULT_ENCODER, "sha256": open_encoder().fingerprint},
        "weights": weights.to_dict(),
        "intercept": round(intercept, 3),
    }
    path.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")
    hashes = np.unique(np.hstack([domain.data.hashes for domain in domains.values()]))
    np.save(path.with_suffix(".npy"), hashes)
    return weights


def unstudied_half(domain: Domain) -> Domain:
    """The method's design drew on the other half of the medical and of the COVID pairs."""
    kept = np.array([zlib.crc32(text.encode()) % 2 == 1 for text in domain.data.pairs[:, 0]])
    return Domain(domain.data[kept], domain.features[kept])


def main(folder: str, out: str = "artifacts") -> None:
    domains = training_domains(folder)
    print({name: len(domain.data) for name, domain in domains.items()})
    shipped = build(domains, WEIGHTS_FILE)
    for name in ("medical", "covid"):
        rest = without(domains, name)
        weights = build(rest, Path(out, f"without_{name}.json"))
        refitted, _ = fit(rest, shipped[shipped != 0].index.tolist())
        for part, domain in (("all", domains[name]), ("unstudied", unstudied_half(domains[name]))):
            ours, plain = auc(domain, weights), auc(domain, COSINE)
            print(
                f"{name}, {part} {len(domain.data):,}: ROC AUC {ours:.4f}, cosine's {plain:.4f}; "
                f"with the shipped features, whose choice saw it, {auc(domain, refitted):.4f}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
