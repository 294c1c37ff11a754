"""The shipped score that `find` and the index rank by. It is no pair model: it needs neighbours.

Where duplicates come in crowds, what counts is that two texts belong to one crowd. Where they come
in pairs, it is that each is the other's nearest. So there are two logistic scores, and a gate that
mixes them by how far a text's nearest neighbour leads the next few.

A new question beside a crowd shares that crowd's neighbours, though no answer there serves it. So a
third score says whether both texts belong to any crowd, and no pair there is likelier than that.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.signals import SIGNAL_NAMES
from askonce.features.pairwise.contrast import CONTRAST_NAMES
from askonce.features.pairwise.entailment import JUDGE_SIGNAL_NAMES
from askonce.features.text.conflicts import LONE_CONFLICT_NAMES

EVIDENCE_NAMES = ("log_odds", *LONE_CONFLICT_NAMES, *JUDGE_SIGNAL_NAMES, *CONTRAST_NAMES)

# Two texts this alike belong to each other, even if the rest of their collection is in crowds.
_NO_STRANGERS_FROM, _STEEPLY = 0.7, 60
_NEAR_CERTAIN = 5e-5

Floats = NDArray[np.floating]
Line = dict[str, float]
"""A weight for some of a matrix's named columns, and perhaps an `intercept`."""


@dataclass(frozen=True)
class CollectionScore:
    """The weights. `conflicts` is for the pairs that the judge does not read."""

    gate: Line
    in_crowds: Line
    in_pairs: Line
    belonging: Line
    conflicts: Line
    judged_in_crowds: Line
    judged_in_pairs: Line

    def crowdedness(self, signals: Floats) -> Floats:
        """From 0 where duplicates come in pairs to 1 where they come in crowds."""
        return logistic(apply_line(self.gate, SIGNAL_NAMES, signals))

    def log_odds(self, signals: Floats) -> Floats:
        """From the columns of `SIGNAL_NAMES`."""
        lines = (self.in_crowds, self.in_pairs, self.belonging)
        in_crowds, in_pairs, belonging = (apply_line(at, SIGNAL_NAMES, signals) for at in lines)
        beyond_doubt = signals[:, SIGNAL_NAMES.index("centred_similarity")] - _NO_STRANGERS_FROM
        belonging += _STEEPLY * beyond_doubt.clip(min=0)
        return _mix(self.crowdedness(signals), np.minimum(in_crowds, belonging), in_pairs)

    def conflict_penalty(self, conflicts: Floats) -> Floats:
        """What the columns of `LONE_CONFLICT_NAMES` add to the log odds."""
        return apply_line(self.conflicts, LONE_CONFLICT_NAMES, conflicts)

    def judged_log_odds(self, crowdedness: Floats, evidence: Floats) -> Floats:
        """From the columns of `EVIDENCE_NAMES`."""
        lines = (self.judged_in_crowds, self.judged_in_pairs)
        return _mix(crowdedness, *(apply_line(at, EVIDENCE_NAMES, evidence) for at in lines))


def read_collection_score(path: Path) -> CollectionScore:
    """As benchmarks/build/build_collection_score.py wrote it."""
    return CollectionScore(**json.loads(path.read_bytes()))


def logistic(log_odds: Floats) -> Floats:
    """SciPy's `expit`, whose import would take as long as a query."""
    return (1 + np.tanh(log_odds / 2)) / 2


def logit(probabilities: Floats) -> Floats:
    """Finite for a probability that was rounded to 0 or 1."""
    inside = np.clip(probabilities, _NEAR_CERTAIN, 1 - _NEAR_CERTAIN)
    return np.log(inside / (1 - inside))


def apply_line(line: Line, names: tuple[str, ...], columns: Floats) -> Floats:
    """`names` are those of the columns."""
    return columns @ np.array([line.get(name, 0.0) for name in names]) + line.get("intercept", 0)


def _mix(crowdedness: Floats, in_crowds: Floats, in_pairs: Floats) -> Floats:
    return crowdedness * in_crowds + (1 - crowdedness) * in_pairs
