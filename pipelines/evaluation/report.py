"""One self-contained HTML page from the saved runs of one test set."""

import base64
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.axes import Axes
from sklearn.metrics import confusion_matrix

from askonce.features.errors import check_choice
from askonce.features.text.strings import leading_part, loose_key
from askonce.logs import get_logger
from askonce.models.pair_classifier import THRESHOLD
from askonce.pipelines.artifacts.folders import read_runs
from askonce.pipelines.artifacts.records import IMPORTANCE_FILE, Run
from askonce.pipelines.evaluation import plots, table
from askonce.pipelines.evaluation.uncertainty import errors_put_right

logger = get_logger(__name__)

_BEST_RUNS = 6
_MISTAKES_OF_A_KIND = 8


def make_report(root: Path, test_set: str | None = None) -> str:
    """Of the test set with this fingerprint, else of the one with the most and latest runs."""
    found, left_out = read_runs(root)
    groups = {group[0].data.test_fingerprint: group for group in table.by_test_set(found)}
    test_set = test_set or max(reversed(groups), key=lambda fingerprint: len(groups[fingerprint]))
    check_choice("test set", test_set, groups)
    runs = groups.pop(test_set)
    for other, group in groups.items():
        for run in group:
            left_out.append(f"{_short(run)} has other test pairs (--test-set {other}).")
            logger.warning("Left out: %s", left_out[-1])

    named = dict(zip(table.labels_of(runs), runs, strict=True))
    best = dict(list(named.items())[:_BEST_RUNS])
    data = runs[0].data.profile
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("report.html").render(
        results=table.results(runs),
        certainty=table.certainty(runs),
        left_out=[note.replace(f"{root}/", "") for note in left_out],
        best_name=next(iter(named)),
        best=runs[0],
        curves=_curves(named, best),
        confusions={name: _confusion(run) for name, run in named.items()},
        importances=_importances(named),
        learning={
            name: _image(partial(plots.learning_curve, run))
            for name, run in named.items()
            if "history" in run.details
        },
        overlap={
            name: [errors_put_right(run.correct, other.correct) for other in best.values()]
            for name, run in best.items()
        },
        mistakes={label: _mistakes(runs[0], label) for label in (0, 1)},
        data=data,
        data_plots={
            "Question lengths": _image(partial(plots.question_lengths, data["questions_by_words"])),
            "Repeated questions": _image(
                partial(plots.repeated_questions, data["questions_by_occurrences"])
            ),
        },
    )


def marked_words(text: str, other: str) -> list[tuple[str, bool]]:
    """Each word of a text, and whether the other text lacks it.

    >>> marked_words("Is it hot?", "is it cold")
    [('Is', False), ('it', False), ('hot?', True)]
    """
    others = set(map(loose_key, leading_part(other).split()))
    return [(word, loose_key(word) not in others) for word in leading_part(text).split()]


def _short(run: Run) -> str:
    return f"{run.model}/{run.folder.name}"


def _image(draw: Callable[[Axes], None]) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(plots.render(draw)).decode()


def _curves(named: plots.Named, best: plots.Named) -> dict[str, str]:
    curves = {"Accuracy against training time": _image(partial(plots.accuracy_against_time, named))}
    if next(iter(best.values())).metrics["roc_auc"] is not None:
        curves["Precision and recall"] = _image(partial(plots.precision_against_recall, best))
    return curves | {"Calibration": _image(partial(plots.calibration, best))}


def _confusion(run: Run) -> list[list[int]]:
    said = run.predictions["probability"] >= THRESHOLD
    return confusion_matrix(run.predictions["label"], said, labels=[0, 1]).tolist()


def _importances(named: plots.Named) -> dict[str, list[str]]:
    """What `askonce importance` saved, and the own importances of the best runs that have them."""
    images: dict[str, list[str]] = {}
    for name, run in named.items():
        own = pd.DataFrame(run.importances.items(), columns=["feature", "own_importance"])
        ranked = _saved_importances(run)
        if ranked is not None or (len(own) and len(images) < _BEST_RUNS):
            panels = plots.importance_panels(own if ranked is None else ranked)
            images[name] = list(map(_image, panels))
    return images


def _saved_importances(run: Run) -> pd.DataFrame | None:
    numbers = dict.fromkeys(["permutation_mean", "permutation_std", "own_importance"], float)
    try:
        path = run.folder / IMPORTANCE_FILE
        return pd.read_csv(path, usecols=["feature", *numbers], dtype={"feature": str, **numbers})
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        logger.warning("Left out: the damaged %s of %s.", IMPORTANCE_FILE, _short(run))
        return None


def _mistakes(run: Run, label: int) -> list[dict[str, Any]]:
    wrong = run.predictions[~run.correct & (run.predictions["label"] == label)]
    surest = wrong.sort_values("probability", ascending=bool(label), kind="stable")
    return [
        {"probability": probability, "texts": [marked_words(a, b), marked_words(b, a)]}
        for a, b, probability in surest[["question1", "question2", "probability"]]
        .head(_MISTAKES_OF_A_KIND)
        .to_numpy()
    ]
