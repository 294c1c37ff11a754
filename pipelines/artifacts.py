"""A run's folder: the model, its record and its test predictions."""

import json
import logging
import secrets
import warnings
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import InconsistentVersionWarning

from features.errors import InputError, check_choice
from features.text import Pairs
from models import PairClassifier, model_names
from models.pair_classifier import THRESHOLD
from pipelines.datasets.splits import fingerprint
from pipelines.files import appearing_whole

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
DEFAULT_ROOT = Path("artifacts")
MODEL_FILE = "model.joblib"
RECORD_FILE = "run.json"
PREDICTIONS_FILE = "predictions.parquet"
IMPORTANCE_FILE = "importance.csv"

_PREDICTION_COLUMNS = ["question1", "question2", "label", "seen", "probability"]
_LIBRARIES = ("askonce", "numpy", "scipy", "scikit-learn", "xgboost", "rapidfuzz", "gensim")
_NEURAL_LIBRARIES = ("torch", "transformers", "tokenizers")


@dataclass(frozen=True)
class RunData:
    """The pairs that a run trained and was tested on."""

    train_name: str
    test_name: str
    from_quora: bool
    train_fingerprint: str
    test_fingerprint: str
    valid_fingerprint: str | None
    majority_class: dict[str, Any]
    profile: dict[str, Any]


@dataclass(frozen=True)
class Run:
    """The content of `run.json`, and the folder that it is in."""

    model: str
    setup: str
    settings: dict[str, Any]
    seed: int
    key: str
    data: RunData
    n_train: int
    fit_seconds: float
    metrics: dict[str, Any]
    details: dict[str, Any]
    versions: dict[str, str]
    importances: dict[str, float]
    model_bytes: int = 0
    folder: Path = Path()

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The test pairs with their labels and probabilities, checked against the record."""
        try:
            table = pd.read_parquet(self.folder / PREDICTIONS_FILE, columns=_PREDICTION_COLUMNS)
            if fingerprint(*_pairs_and_labels(table)) != self.data.test_fingerprint:
                raise ValueError("they are not this run's test pairs")
        except (OSError, ValueError) as error:
            raise InputError(f"{self.folder} has no readable {PREDICTIONS_FILE}.") from error
        return table

    @cached_property
    def correct(self) -> NDArray[np.bool_]:
        """For each test pair, whether the model got it right."""
        table = self.predictions
        return ((table["probability"] >= THRESHOLD) == table["label"]).to_numpy()

    def test_pairs(self) -> tuple[Pairs, NDArray[np.int64]]:
        """The test pairs and their labels."""
        return _pairs_and_labels(self.predictions)

    def check_whole(self) -> None:
        """Refuse a run whose files don't match its record. The model is not opened."""
        model = self.folder / MODEL_FILE
        if not model.is_file() or model.stat().st_size != self.model_bytes:
            raise InputError(f"{self.folder} has a missing or damaged {MODEL_FILE}.")
        if not isinstance(self.metrics, dict) or self.correct.mean() != self.metrics.get(
            "accuracy"
        ):
            raise InputError(f"{self.folder} has predictions that don't give its figures.")


def library_versions(neural: bool = True) -> dict[str, str]:
    """The versions that a model's figures and its pickle depend on."""
    versions = {}
    for name in _LIBRARIES + (_NEURAL_LIBRARIES if neural else ()):
        try:
            versions[name] = version(name)
        except PackageNotFoundError:
            continue
    return versions


def save_run(root: Path, run: Run, model: PairClassifier, predictions: pd.DataFrame) -> Run:
    """Give the run a new folder under `root`. Folders' names sort by time."""
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}"
    folder = root / run.model / name
    with appearing_whole(folder) as partial:
        partial.mkdir(parents=True)
        joblib.dump(model, partial / MODEL_FILE, compress=("zlib", 1))
        predictions.to_parquet(partial / PREDICTIONS_FILE, compression="zstd", index=False)
        run = replace(run, folder=folder, model_bytes=(partial / MODEL_FILE).stat().st_size)
        record = {"format_version": FORMAT_VERSION, **asdict(run)}
        del record["folder"]
        (partial / RECORD_FILE).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    return run


def read_run(folder: Path) -> Run:
    """The record of one run."""
    try:
        record = json.loads((folder / RECORD_FILE).read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has artifact format {record['format_version']}, newer than the "
                f"{FORMAT_VERSION} that this askonce reads. Upgrade askonce."
            )
        record |= {"data": RunData(**record["data"]), "folder": folder}
        return Run(**{field.name: record[field.name] for field in fields(Run)})
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} has no readable {RECORD_FILE} ({error!r}).") from error


def read_runs(root: Path) -> tuple[list[Run], list[str]]:
    """The whole runs in a run's, a model's or an artifacts folder, and the others' faults."""
    runs, faults = _whole_runs(root)
    if not runs:
        raise _no_runs(root)
    return runs, faults


def find_run(root: Path, key: str) -> Run | None:
    """The latest whole run with this key."""
    runs, _ = _whole_runs(root)
    return next((run for run in reversed(runs) if run.key == key), None)


def load_model(reference: str) -> tuple[PairClassifier, Run | None]:
    """Open what a `MODEL` argument names. A model file that was moved alone has no record."""
    path = _model_file(reference)
    has_record = path.name == MODEL_FILE and path.with_name(RECORD_FILE).exists()
    run = read_run(path.parent) if has_record else None
    if run:
        _notice_other_versions(run)
    try:
        with warnings.catch_warnings():
            if run:
                warnings.simplefilter("ignore", InconsistentVersionWarning)
            model = joblib.load(path)
    except InputError:
        raise
    except Exception as error:  # Unpickling other bytes can raise anything.
        raise InputError(
            f"{path} is damaged, cut short or not an askonce model ({error!r:.200})."
        ) from error
    if not isinstance(model, PairClassifier) or not hasattr(model, "estimator_"):
        raise InputError(f"{path} is not a trained askonce model.")
    return model, run


def _pairs_and_labels(predictions: pd.DataFrame) -> tuple[Pairs, NDArray[np.int64]]:
    pairs = predictions[["question1", "question2"]].to_numpy(dtype=object)
    return pairs, predictions["label"].to_numpy()


def _no_runs(root: Path) -> InputError:
    return InputError(f"No saved runs in {root}. `askonce run --model NAME` makes one.")


def _whole_runs(root: Path) -> tuple[list[Run], list[str]]:
    runs, faults = [], []
    for folder in _run_folders(root):
        try:
            run = read_run(folder)
            run.check_whole()
            runs.append(run)
        except InputError as error:
            logger.warning("Left out: %s", error)
            faults.append(str(error))
    return runs, faults


def _run_folders(root: Path) -> list[Path]:
    """Oldest first. Hidden folders are runs that are being written, or that were killed."""
    found = {
        path.parent
        for depth in ("", "*/", "*/*/")
        for name in (RECORD_FILE, MODEL_FILE)
        for path in root.glob(depth + name)
        if not any(part.startswith(".") for part in path.relative_to(root).parts)
    }
    return sorted(found, key=lambda folder: (folder.name, folder))


def _model_file(reference: str) -> Path:
    path = Path(reference)
    if path.is_file():
        return path
    if not path.exists():
        if len(path.parts) > 1 or path.suffix:
            raise InputError(f"No model at {reference}: there is no such file or folder.")
        check_choice("model", reference, model_names())
        path = DEFAULT_ROOT / reference
    folders = _run_folders(path)
    if not folders:
        raise _no_runs(path)
    if len({folder.parent for folder in folders}) > 1:
        raise InputError(f"{path} holds several models. Name one, such as {folders[-1].parent}.")
    return folders[-1] / MODEL_FILE


def _notice_other_versions(run: Run) -> None:
    installed = library_versions()
    changes = [
        f"{name} {saved} (now {installed[name]})"
        for name, saved in run.versions.items()
        if installed.get(name, saved) != saved
    ]
    if changes:
        logger.warning("This model was saved with %s.", ", ".join(changes))
