"""A run's folder: the model, its record and its test predictions."""

import json
import logging
import secrets
import warnings
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from sklearn.exceptions import InconsistentVersionWarning

from features.errors import InputError, check_choice
from models import PairClassifier, model_names
from pipelines.files import appearing_whole

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
DEFAULT_ROOT = Path("artifacts")
MODEL_FILE = "model.joblib"
RECORD_FILE = "run.json"
PREDICTIONS_FILE = "predictions.parquet"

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
    folder: Path = Path()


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
    run = replace(run, folder=root / run.model / name)
    record = {"format_version": FORMAT_VERSION, **asdict(run)}
    del record["folder"]
    with appearing_whole(run.folder) as partial:
        partial.mkdir(parents=True)
        joblib.dump(model, partial / MODEL_FILE, compress=("zlib", 1))
        predictions.to_parquet(partial / PREDICTIONS_FILE, compression="zstd", index=False)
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


def read_runs(root: Path) -> list[Run]:
    """The runs in a run's, a model's or an artifacts folder. Damaged ones are named, not used."""
    runs = _readable_runs(root)
    if not runs:
        raise InputError(f"No saved runs in {root}. `askonce run --model NAME` makes one.")
    return runs


def find_run(root: Path, key: str) -> Run | None:
    """The latest whole run with this key."""
    runs = _readable_runs(root)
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


def _readable_runs(root: Path) -> list[Run]:
    runs = []
    for folder in _run_folders(root):
        try:
            runs.append(read_run(folder))
        except InputError as error:
            logger.warning("Left out: %s", error)
    return runs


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
        raise InputError(f"No saved runs in {path}. `askonce run --model NAME` makes one.")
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
