"""Swap a model's network for the quickest exported one that still gives its scores."""

import logging
from copy import copy

import numpy as np

from askonce.errors import ArgumentError
from askonce.features.encoders.onnx.transformer import PRECISIONS
from askonce.features.text.pairs import Pairs
from askonce.features.word_vectors.vectors import WordVectors
from askonce.models.neural.bte_classifier import BteClassifier
from askonce.models.neural.deep_classifier import DeepClassifier
from askonce.models.neural.export.graphs import bte_parts, deep_parts
from askonce.models.neural.export.network import ExportedNetwork
from askonce.models.ours.ensemble import Ensemble
from askonce.models.pair_classifier import PairClassifier, arrange

logger = logging.getLogger("models")

Network = BteClassifier | DeepClassifier

_LARGEST_MEAN_GAP = 0.015


def exported_model(model: PairClassifier, trial_pairs: Pairs) -> PairClassifier:
    """A copy that needs no torch. Rounding must hardly move the scores of `trial_pairs`."""
    model, inner, pairs = copy(model), model.estimator_, arrange(trial_pairs)[0]
    # Rounded weights would move pairs across a threshold that was chosen on the exact scores.
    may_round = model.promise_ is None
    if isinstance(inner, Ensemble) and isinstance(inner.members_["bte"], Network):
        inner = copy(inner)
        inner.members_ = {
            name: _quickest(member, pairs, may_round) if isinstance(member, Network) else member
            for name, member in inner.members_.items()
        }
        inner.bte = inner.members_["bte"]
    elif isinstance(inner, Network):
        inner = _quickest(inner, pairs, may_round)
    else:
        raise ArgumentError(
            "Only a network or the ensemble is exported. This model needs no torch as it is."
        )
    model.estimator = model.estimator_ = inner
    return model


def exported_network(network: Network, precision: str) -> ExportedNetwork:
    """In one of `PRECISIONS`."""
    reader = copy(network)
    reader.weights_, reader.n_jobs = {}, -1
    if isinstance(network, BteClassifier):
        return ExportedNetwork(reader, *bte_parts(network, precision), precision)
    assert isinstance(reader, DeepClassifier)
    # The graph has the vectors, so only their words stay.
    no_values = np.empty((len(network.vectors_.matrix), 0), dtype=np.float32)
    reader.vectors, reader.vectors_ = None, WordVectors(network.vectors_.rows, no_values)
    return ExportedNetwork(reader, *deep_parts(network, precision), precision)


def _quickest(network: Network, pairs: Pairs, may_round: bool) -> ExportedNetwork:
    *quicker, exact = PRECISIONS
    unrounded = exported_network(network, exact)
    if not may_round:
        logger.info("The network stays in floats, so that its threshold keeps its precision")
        return unrounded
    expected = unrounded.predict_proba(pairs)
    for precision in quicker:
        rounded = exported_network(network, precision)
        if (gap := abs(rounded.predict_proba(pairs) - expected).mean()) <= _LARGEST_MEAN_GAP:
            logger.info(
                "In %s, the network's probabilities move by %.4f on average, on %d pairs",
                *(precision, gap, len(pairs)),
            )
            return rounded
    logger.info("The network stays in floats, since rounding would move its probabilities")
    return unrounded
