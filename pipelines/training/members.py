"""The saved runs that an ensemble's settings name."""

from collections.abc import Iterator
from typing import Any

from askonce.errors import ArgumentError
from askonce.models.entry import Settings
from askonce.models.ours.ensemble import OWN_MEMBERS
from askonce.models.registry import select_models
from askonce.pipelines.artifacts.loading import load_model
from askonce.pipelines.artifacts.records import Run
from askonce.pipelines.datasets.splits import Split
from askonce.pipelines.io.output.writing import unique_names
from askonce.pipelines.training.leaks import check_member

# The models that each setting takes. All of them run without torch once exported.
_MODELS = {
    "fusion_run": "fusion",
    "bte_run": "bte_cnn_matched",
    "other_runs": "classical, xgb_lexical, fusion, deep_*, bte_*",
}


def saved_members(settings: Settings, split: Split, seed: int) -> dict[str, tuple[Any, Run]]:
    """Each one's bare estimator and its record, by its name in the ensemble."""
    members: dict[str, tuple[Any, Run]] = {}
    for key, reference in _references(settings):
        model, run = load_model(reference)
        if run is None or run.model not in select_models(_MODELS[key]):
            raise ArgumentError(f"{key} takes the folder of a run of {_MODELS[key]}.")
        if model.feature_columns:
            raise ArgumentError(f"{run.folder} reads other columns, and the ensemble only text.")
        check_member(model, run, split, seed)
        name = key.removesuffix("_run")
        if name not in OWN_MEMBERS:
            name = unique_names([*dict.fromkeys([*OWN_MEMBERS, *members]), run.model])[-1]
        members[name] = (model.estimator_, run)
    return members


def _references(settings: Settings) -> Iterator[tuple[str, str]]:
    for key in _MODELS:
        given = settings.get(key)
        if key == "other_runs" and isinstance(given, str):
            given = [part.strip() for part in given.split(",") if part.strip()]
        for reference in given if isinstance(given, list | tuple) else [given]:
            if reference is not None:
                yield key, str(reference)
