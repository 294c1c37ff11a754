"""Rebuild one preset's score for `find`, and a version of it without each of five collections.

python -m benchmarks.build.build_collection_score DATA [PRESET [OUT]]

PRESET is a language and an effort, such as en-normal. OUT receives those five, as
without_NAME/PRESET/collection.json, for benchmarks.quality.find_figures. Nothing is fitted on
Hadoop, LCQMC, xSID, CLINC's unrelated questions, or the cases in tests/.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from askonce.features.collection.signals import SIGNAL_NAMES
from askonce.features.text.conflicts import LONE_CONFLICT_NAMES
from askonce.models.logistic import best_change
from askonce.models.pretrained.collection_score import EVIDENCE_NAMES, CollectionScore
from askonce.models.pretrained.collection_scorer import CollectionScorer
from askonce.models.pretrained.presets import WEIGHTS, Preset
from askonce.pipelines.search.find.candidates import candidates_of
from benchmarks.build.collection_samples import (
    Sample,
    judge_samples,
    score_samples,
    stranger_samples,
)
from benchmarks.labelled_collections import FIVE

GATE_NAMES = ("collection_lead", "lead", "near_crowding", "standing_out")
BELONGING_NAMES = ("nearness", "imbalance")
CROWD_NAMES = tuple(at for at in SIGNAL_NAMES if at not in ("collection_lead", *BELONGING_NAMES))
PAIR_NAMES = tuple(name for name in CROWD_NAMES if name != "standing_out")
# Every source leaves some true duplicates unlabelled, which a plain fit would learn as caution.
DUPLICATES_WEIGH = 1.25
# Most of what visitors ask is new, which no collection of repeated questions shows.
STRANGER_ODDS = 2
RIDGE, GATE_RIDGE, JUDGE_RIDGE = 1e-3, 1e-4, 3e-4
JUDGED_A_SAMPLE = 400
# An intent is wider than a question, and may hold two opposites. Such a pair's label says nothing.
OF_INTENTS, OPPOSED = ("banking", "clinc", "hwu"), 0.3
# Which way a weight may point.
SIGNS = dict.fromkeys((*LONE_CONFLICT_NAMES, "close_contradiction", "words_added"), -1)
SIGNS |= dict.fromkeys(("meaning_replaced", "meaning_added"), -1)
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


def fit_belonging(samples: list[Sample]) -> dict[str, float]:
    """Whether a text has any duplicate, by its pair with its nearest."""
    columns, signals, labels = [SIGNAL_NAMES.index(name) for name in BELONGING_NAMES], [], []
    for sample in samples:
        signals.append(sample.collection.signals(sample.collection.members[:, :2])[:, columns])
        labels.append(np.bincount(sample.group)[sample.group] > 1)
    model = LogisticRegression(C=100, class_weight="balanced", max_iter=1000)
    model.fit(np.vstack(signals), np.hstack(labels))
    return named(
        [*BELONGING_NAMES, "intercept"],
        [*model.coef_[0], *model.intercept_ - np.log(STRANGER_ODDS)],
    )


def fit_judge(lines: dict, samples: list[Sample], preset: Preset) -> CollectionScore:
    """Corrections to the log odds, on the pairs that the judge would be given."""
    score = CollectionScore(**lines, conflicts={}, judged_in_crowds={}, judged_in_pairs={})
    rows = []
    for sample in samples:
        scorer = CollectionScorer(sample.collection, preset, score)
        pairs = candidates_of(sample.collection)
        scores = scorer.scores(pairs)
        chosen = scorer.most_in_doubt(scores, JUDGED_A_SAMPLE)
        chosen = chosen[sample.is_sure(pairs[chosen])]
        evidence = scorer.evidence(pairs[chosen], scores.log_odds[chosen])
        labels = sample.labels(pairs[chosen])
        opposing = "close_contradiction" if preset.is_english else "meaning_replaced"
        is_opposed = evidence[:, EVIDENCE_NAMES.index(opposing)] > OPPOSED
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
    if not preset.judging:
        in_crowds = in_pairs = {}
    return CollectionScore(
        **lines, conflicts=penalties, judged_in_crowds=in_crowds, judged_in_pairs=in_pairs
    )


def named(names, weights) -> dict[str, float]:
    rounded = zip(names, np.array(weights, float).round(3).tolist(), strict=True)
    return {name: weight for name, weight in rounded if weight}


def main(folder: str, name: str = "en-normal", out: str = "") -> None:
    generator, preset, tables = np.random.default_rng(0), Preset(*name.split("-")), []
    for sample in score_samples(folder, preset):
        pairs, weights = sample.weighted_pairs(generator)
        tables.append(
            (sample.source, sample.collection.signals(pairs), sample.labels(pairs), weights)
        )
    judged, strangers = (list(at(folder, preset)) for at in (judge_samples, stranger_samples))
    for left_out in (None, *FIVE) if out else (None,):
        rest = zip(*(table for source, *table in tables if source != left_out), strict=True)
        lines = fit_score(*map(np.concatenate, rest))
        lines["belonging"] = fit_belonging([at for at in strangers if at.source != left_out])
        score = fit_judge(lines, [at for at in judged if at.source != left_out], preset)
        path = Path(Path(out, f"without_{left_out}") if left_out else WEIGHTS, name)
        path.mkdir(parents=True, exist_ok=True)
        content = json.dumps(asdict(score), indent=2) + "\n"
        (path / "collection.json").write_text(content, encoding="utf-8")
        print(f"Wrote {path}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
