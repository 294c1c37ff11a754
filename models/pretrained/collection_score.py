"""The shipped score that `find` and the index rank by. It is no pair model: it needs neighbours."""

import json
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from askonce.features.collection.signals import SIGNAL_NAMES, Neighbourhoods, Positions
from askonce.features.encoders.loading import EncoderSource, open_encoder
from askonce.features.encoders.sentence_encoder import SentenceEncoder
from askonce.features.text.conflicts import LONE_CONFLICT_NAMES, lone_conflicts
from askonce.features.text.wording import wording_of
from askonce.logs import get_logger
from askonce.models.pretrained.default import SHIPPED, checked_encoder

logger = get_logger(__name__)

WEIGHTS_FILE = SHIPPED / "collection.json"

# Public labels link few of a popular question's repeats, so the weights learn to distrust a crowd.
# But those repeats are what a forum wants found: this much similarity is enough anywhere.
_ENOUGH_ALONE = 0.88
_SLOPE_ALONE = 25
# Conflicts only lower a score and are slow to find, so unlikely pairs go without.
_WORTH_READING = -2.5


def collection_probabilities(
    collection: Neighbourhoods, pairs: Positions, stored: dict[str, Any] | None = None
) -> NDArray[np.float64]:
    """For pairs of positions in the collection. `stored` takes the place of the shipped weights."""
    stored = stored or _shipped()
    signal_weights, conflict_weights = (
        [stored["weights"][name] for name in names] for names in (SIGNAL_NAMES, LONE_CONFLICT_NAMES)
    )
    signals = collection.signals(pairs)
    by_similarity = _SLOPE_ALONE * (signals[:, 0] - _ENOUGH_ALONE)
    log_odds = np.maximum(signals @ signal_weights + stored["intercept"], by_similarity)
    likely = log_odds > _WORTH_READING
    log_odds[likely] += conflicts_in(collection, pairs[likely]) @ conflict_weights
    return expit(log_odds)


def conflicts_in(collection: Neighbourhoods, pairs: Positions) -> NDArray[np.float64]:
    """A column for each of `LONE_CONFLICT_NAMES`."""
    texts = collection.texts
    rows = [lone_conflicts(wording_of(texts[a]), wording_of(texts[b])) for a, b in pairs.tolist()]
    return np.array(rows).reshape(-1, len(LONE_CONFLICT_NAMES))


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


@cache
def _shipped() -> dict[str, Any]:
    return json.loads(WEIGHTS_FILE.read_bytes())
