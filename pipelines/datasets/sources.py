"""What `--data` can name: files, `quora` and `sample`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from askonce.logs import get_logger
from askonce.pipelines.datasets import quora
from askonce.pipelines.datasets.pairs import LabelledPairs, read_labelled_pairs
from askonce.pipelines.datasets.splits import Split, make_split
from askonce.pipelines.tables.options import ReadOptions

logger = get_logger(__name__)

SAMPLE = Path(__file__).with_name("sample.tsv")


def load_split(
    sources: Sequence[str] | None,
    options: ReadOptions,
    *,
    test: str | None = None,
    valid: str | None = None,
    **how: Any,
) -> Split:
    """Read and split a run's pairs. With no sources: Quora if it is in `data/`, else the sample."""
    sources = sources or ["quora" if quora.local_copy() else "sample"]
    split = make_split(
        LabelledPairs.join([_load(source, options) for source in sources]),
        test=None if test is None else _load(test, options),
        valid=None if valid is None else _load(valid, options),
        **how,
    )
    logger.info("%s training and %s test pairs", f"{len(split.train):,}", f"{len(split.test):,}")
    return split


def _load(source: str, options: ReadOptions) -> LabelledPairs:
    """`options` describe the user's files, so they don't apply to ours."""
    if source == "quora":
        return read_labelled_pairs(str(quora.fetch()), ReadOptions())
    if source == "sample":
        logger.warning(
            "Using the small, model-labelled sample: its figures can't be compared with the "
            "papers'. For real data, add --data quora (a download) or --data FILE."
        )
        return read_labelled_pairs(str(SAMPLE), ReadOptions())
    return read_labelled_pairs(source, options)
