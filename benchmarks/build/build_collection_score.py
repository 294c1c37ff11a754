"""Rebuild the score that `find` ranks by, and a version of it without each of five collections.

python -m benchmarks.build.build_collection_score DATA [OUT]

OUT receives those five, as collection_without_NAME.json, for benchmarks.quality.find_figures.
Nothing is fitted on Hadoop, on CLINC's unrelated questions, or on the hard pairs.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from askonce.features.collection.signals import SIGNAL_NAMES
from askonce.features.encoders.judge import open_judge
from askonce.features.encoders.loading import DEFAULT_ENCODER, open_encoder
from askonce.features.text.conflicts import LONE_CONFLICT_NAMES
from askonce.models.logistic import best_change
from askonce.models.pretrained.collection_score import EVIDENCE_NAMES, WEIGHTS_FILE, CollectionScore
from askonce.models.pretrained.collection_scorer import CollectionScorer
from askonce.pipelines.search.find.candidates import candidates_of
from benchmarks.build.collection_samples import Sample, judge_samples, score_samples
from benchmarks.labelled_collections import FIVE

GATE_NAMES = ("collection_lead", "lead", "near_crowding", "standing_out")
CROWD_NAMES = tuple(name for name in SIGNAL_NAMES if name != "collection_lead")
PAIR_NAMES = tuple(name for name in CROWD_NAMES if name != "standing_out")
# Every source leaves some true duplicates unlabelled, which a plain fit would learn as caution.
DUPLICATES_WEIGH = 1.25
RIDGE, GATE_RIDGE, JUDGE_RIDGE = 1e-3, 1e-4, 3e-4
JUDGED_A_SAMPLE = 400
# An intent is wider than a question, and may hold two opposites. Such a pair's label says nothing.
OF_INTENTS, OPPOSED = ("banking", "clinc", "hwu"), 0.3
# Which way a weight may point.
SIGNS = dict.fromkeys((*LONE_CONFLICT_NAMES, "close_contradiction", "words_added"), -1)
SIGNS |= dict.fromkeys(("no_contradiction", "entailment"), 1)


def fit_score(signals: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> dict:
    """The gate and its two scores together, by their log loss."""
    centre, spread = signals.mean(axis=0), signals.std(axis=0)
    parts = {"gate": GATE_NAMES, "in_crowds": CROWD_NAMES, "in_pairs": PAIR_NAMES}
    columns = [[SIGNAL_NAMES.index(name) for name in names] for names in parts.values()]
    designs = [np.c_[((signals - centre) / spread)[:, at], np.ones(len(labels))] for at in columns]
    cuts = np.cumsum([design.shape[1] for design in designs])[:-1]
    ridges = zip(columns, (GATE_RIDGE, RIDGE, RIDGE), strict=True)
    pulls = np.hstack([[ridge] * len(at) + [0] for at, ridge in ridges])
    weights = weights / weights[labels].sum() * np.where(labels, DUPLICATES_WEIGH, 1)

    def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
        gate, crowds, pairs = map(np.dot, designs, np.split(line, cuts))
        gate = expit(gate)
        log_odds = gate * crowds + (1 - gate) * pairs
        errors = weights * (expit(log_odds) - labels)
        slopes = errors * np.array([(crowds - pairs) * gate * (1 - gate), gate, 1 - gate])
        loss = weights @ (np.logaddexp(0, log_odds) - labels * log_odds) + pulls @ line**2
        return loss, np.hstack(list(map(np.dot, slopes, designs))) + 2 * pulls * line

    # The gate starts out open where the lead is low, which settles which score is which.
    start = np.where(pulls == 0, -3.0, 0)
    start[0], start[cuts[0] - 1] = -3, 0
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x
    lines = {}
    for (part, names), at, line in zip(parts.items(), columns, np.split(found, cuts), strict=True):
        slopes = line[:-1] / spread[at]
        lines[part] = named([*names, "intercept"], [*slopes, line[-1] - slopes @ centre[at]])
    return lines


def fit_judge(lines: dict, samples: list[Sample]) -> CollectionScore:
    """Corrections to the log odds, on the pairs that the judge would be given."""
    score = CollectionScore(**lines, conflicts={}, judged_in_crowds={}, judged_in_pairs={})
    rows = []
    for sample in samples:
        scorer, pairs = (
            CollectionScorer(sample.collection, open_encoder(), score),
            candidates_of(sample.collection),
        )
        scores = scorer.scores(pairs)
        chosen = scorer.most_in_doubt(scores, JUDGED_A_SAMPLE)
        chosen = chosen[sample.is_sure(pairs[chosen])]
        evidence = scorer.evidence(open_judge(), pairs[chosen], scores.log_odds[chosen])
        labels = sample.labels(pairs[chosen])
        is_opposed = evidence[:, EVIDENCE_NAMES.index("close_contradiction")] > OPPOSED
        is_unsure = labels & is_opposed & (sample.source in OF_INTENTS)
        weights = ~is_unsure * sample.weight / len(chosen)
        rows.append((evidence, scores.crowdedness[chosen], labels, weights))
    evidence, gate, labels, weights = map(np.concatenate, zip(*rows, strict=True))

    weights *= np.where(labels, DUPLICATES_WEIGH, 1)

    def correction(design: np.ndarray, signs: list[int]) -> np.ndarray:
        bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
        pulls = np.full(len(signs), JUDGE_RIDGE * weights.sum())
        return best_change(evidence[:, 0], design, labels, pulls, bounds, weights)

    names = [*EVIDENCE_NAMES, "intercept"]
    signs = [SIGNS.get(name, 0) for name in names]
    design = np.c_[evidence, np.ones(len(labels))]
    both = correction(np.c_[design * gate[:, None], design * (1 - gate[:, None])], signs * 2)
    in_crowds, in_pairs = (named(names, at + np.eye(len(names))[0]) for at in np.split(both, 2))
    conflicts = evidence[:, [EVIDENCE_NAMES.index(name) for name in LONE_CONFLICT_NAMES]]
    penalties = named(LONE_CONFLICT_NAMES, correction(conflicts, [-1] * len(LONE_CONFLICT_NAMES)))
    return CollectionScore(
        **lines, conflicts=penalties, judged_in_crowds=in_crowds, judged_in_pairs=in_pairs
    )


def named(names, weights) -> dict[str, float]:
    return dict(zip(names, np.round(weights, 3).tolist(), strict=True))


def main(folder: str, out: str = "artifacts") -> None:
    generator, tables = np.random.default_rng(0), []
    for sample in score_samples(folder):
        pairs, weights = sample.weighted_pairs(generator)
        tables.append(
            (sample.source, sample.collection.signals(pairs), sample.labels(pairs), weights)
        )
    judged = list(judge_samples(folder))
    encoder = {"name": DEFAULT_ENCODER, "sha256": open_encoder().fingerprint}
    for left_out in (None, *FIVE):
        rest = zip(*(table for source, *table in tables if source != left_out), strict=True)
        lines = fit_score(*map(np.concatenate, rest))
        score = fit_judge(lines, [sample for sample in judged if sample.source != left_out])
        path = Path(out, f"collection_without_{left_out}.json") if left_out else WEIGHTS_FILE
        stored = {"encoder": encoder, "score": asdict(score)}
        path.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")
        print(f"Wrote {path}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
