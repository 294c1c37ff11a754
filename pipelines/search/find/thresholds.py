"""Choose a threshold from a few labelled pairs."""

import math

import numpy as np
from numpy.typing import NDArray

from askonce.logs import get_logger

logger = get_logger(__name__)

_LEAST_PAIRS = 10
# Past this, more labels are welcome but not demanded: no count could prove a precision of 1.
_MOST_PAIRS_DEMANDED = 50


def threshold_for(
    precision: float,
    scores: NDArray[np.floating],
    labels: NDArray[np.bool_],
    fallback: float,
    floor: float = 0,
) -> float:
    """The lowest labelled duplicate's score at which the labelled pairs have this precision.

    It must rest on enough pairs for one wrong match to fit in: 20 for a precision of 0.95. It is
    never under `floor`.
    """
    from sklearn.metrics import precision_recall_curve

    needed = math.ceil(round(1 / max(1 - precision, 1 / _MOST_PAIRS_DEMANDED), 6))
    needed = max(needed, _LEAST_PAIRS)
    duplicates, others = int(labels.sum()), int((~labels).sum())
    if len(labels) < needed or not duplicates or not others:
        logger.warning(
            "The labels are too few to choose a threshold: %d duplicates and %d others, copies "
            "aside. A precision of %g takes %d pairs, of both kinds. The threshold stays %g.",
            *(duplicates, others, precision, needed, fallback),
        )
        return fallback
    precisions, _, thresholds = precision_recall_curve(labels, scores)
    above = len(scores) - np.searchsorted(np.sort(scores), thresholds)
    fits = (precisions[:-1] >= precision) & (above >= needed) & np.isin(thresholds, scores[labels])
    fits &= thresholds >= floor
    if not fits.any():
        logger.warning(
            "The labelled duplicates are too few: no threshold has %d labelled pairs above it "
            "with a precision of %g. The threshold stays %g.",
            *(needed, precision, fallback),
        )
        return fallback
    at = int(fits.argmax())
    logger.info(
        "The threshold %.4f has a precision of %.3f on the labels, and loses %d of their %d "
        "duplicates. Labelled pairs themselves keep their verdicts.",
        *(thresholds[at], precisions[at], (scores[labels] < thresholds[at]).sum(), duplicates),
    )
    return float(thresholds[at])
