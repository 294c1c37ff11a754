"""Find the duplicates in a collection of questions, with no training."""

import os

import numpy as np
import pandas as pd

from features.encoder_files import EncoderSource
from features.errors import InputError, check_choice
from models import PairClassifier
from models.collection_score import collection_encoder
from pipelines.artifacts import load_model
from pipelines.options import ReadOptions
from pipelines.search.duplicates import Duplicates, check_probability
from pipelines.search.rows import Names, Questions, as_rows, table_of_text
from pipelines.search.scored import ScoredRows
from pipelines.search.thresholds import threshold_for
from pipelines.search.verdicts import Label, labels_in

DEFAULT_THRESHOLD = 0.5


def find_duplicates(
    questions: Questions,
    *,
    text: Names = None,
    id: str | None = None,
    against: Questions | None = None,
    model: PairClassifier | str | os.PathLike[str] | None = None,
    threshold: float | None = None,
    labels: pd.DataFrame | list[Label] | None = None,
    precision: float | None = None,
    keep: str = "first",
    encoder: EncoderSource | None = None,
) -> Duplicates:
    """Group the rows of a DataFrame, or a list of texts, that one answer would serve.

    The arguments are the flags of `askonce find`, which docs/find.md describes.
    """
    check_options(threshold, precision, keep, has_labels=labels is not None)
    rows = as_rows(questions, text, id)
    others = None if against is None else as_rows(against, text, id, lenient=True)
    if isinstance(labels, pd.DataFrame):
        labels = labels_in(table_of_text(labels), ReadOptions())
    if isinstance(model, str | os.PathLike):
        model, _ = load_model(os.fspath(model))
    scored = ScoredRows.of(rows, others, labels or [], collection_encoder(encoder), model)
    threshold = DEFAULT_THRESHOLD if threshold is None else threshold
    if precision is not None:
        scores = scored.own_scores(np.array(list(scored.verdicts)))
        verdicts = np.array(list(scored.verdicts.values()), dtype=bool)
        threshold = threshold_for(precision, scores, verdicts, threshold)
    return Duplicates(scored, threshold, keep)


def check_options(
    threshold: float | None, precision: float | None, keep: str, *, has_labels: bool
) -> None:
    """Refuse wrong values before any work is done."""
    check_choice("row to keep", keep, ("first", "last"))
    for name, value in (("threshold", threshold), ("precision", precision)):
        if value is not None:
            check_probability(name, value)
    if precision is not None and (threshold is not None or not has_labels):
        raise InputError("--precision chooses the threshold: give --labels, and no --threshold.")
