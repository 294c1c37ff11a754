"""The shipped score that `find` and the index rank by. It is no pair model: it needs neighbours.

Where duplicates come in crowds, what counts is that two texts belong to one crowd. Where they come
in pairs, it is that each is the other's nearest. So there are two logistic scores, and a gate that
mixes them by how far a text's nearest neighbour leads the next few.
"""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.signals import SIGNAL_NAMES
from askonce.features.encoders.loading import EncoderSource, open_encoder
from askonce.features.encoders.sentence_encoder import SentenceEncoder
from askonce.features.pairwise.entailment import JUDGE_SIGNAL_NAMES
from askonce.features.text.conflicts import LONE_CONFLICT_NAMES
from askonce.logs import get_logger
from askonce.models.pretrained.shipped import SHIPPED, checked_encoder

logger = get_logger(__name__)

WEIGHTS_FILE = SHIPPED / "collection.json"
EVIDENCE_NAMES = ("log_odds", *LONE_CONFLICT_NAMES, *JUDGE_SIGNAL_NAMES)

Floats = NDArray[np.floating]
Line = dict[str, float]
"""A weight for some of a matrix's named columns, and perhaps an `intercept`."""


@dataclass(frozen=True)
class CollectionScore:
    """The weights. `conflicts` is for the pairs that the judge does not read."""

    gate: Line
    in_crowds: Line
    in_pairs: Line
    conflicts: Line
    judged_in_crowds: Line
    judged_in_pairs: Line

    def crowdedness(self, signals: Floats) -> Floats:
        """From 0 where duplicates come in pairs to 1 where they come in crowds."""
        return logistic(_apply(self.gate, SIGNAL_NAMES, signals))

    def log_odds(self, signals: Floats) -> Floats:
        """From the columns of `SIGNAL_NAMES`."""
        lines = (self.in_crowds, self.in_pairs)
        return _mix(self.crowdedness(signals), *(_apply(at, SIGNAL_NAMES, signals) for at in lines))

    def conflict_penalty(self, conflicts: Floats) -> Floats:
        """What the columns of `LONE_CONFLICT_NAMES` add to the log odds."""
        return _apply(self.conflicts, LONE_CONFLICT_NAMES, conflicts)

    def judged_log_odds(self, crowdedness: Floats, evidence: Floats) -> Floats:
        """From the columns of `EVIDENCE_NAMES`."""
        lines = (self.judged_in_crowds, self.judged_in_pairs)
        return _mix(crowdedness, *(_apply(at, EVIDENCE_NAMES, evidence) for at in lines))


@cache
def shipped_score() -> CollectionScore:
    """As benchmarks/build/build_collection_score.py fitted it."""
    return CollectionScore(**_shipped()["score"])


def collection_encoder(source: EncoderSource | None) -> SentenceEncoder:
    """The encoder that the score was fitted with, unless the caller wants another."""
    expected = _shipped()["encoder"]
    if source is None:
        return checked_encoder(expected)
    encoder = open_encoder(source)
    if encoder.fingerprint != expected["sha256"]:
        logger.warning(
            "The probabilities suit %s. With %s, choose a threshold of your own.",
            *(expected["name"], encoder.name),
        )
    return encoder


def logistic(log_odds: Floats) -> Floats:
    """SciPy's `expit`, whose import would take as long as a query."""
    return (1 + np.tanh(log_odds / 2)) / 2


def _apply(line: Line, names: tuple[str, ...], columns: Floats) -> Floats:
    return columns @ np.array([line.get(name, 0.0) for name in names]) + line.get("intercept", 0)


def _mix(crowdedness: Floats, in_crowds: Floats, in_pairs: Floats) -> Floats:
    return crowdedness * in_crowds + (1 - crowdedness) * in_pairs


@cache
def _shipped() -> dict[str, Any]:
    return json.loads(WEIGHTS_FILE.read_bytes())
