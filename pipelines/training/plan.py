"""From `--model` and `--set` to the list of models that a run trains."""

import logging
from collections.abc import Mapping, Sequence
from itertools import compress
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.pipeline import Pipeline

from askonce.errors import ArgumentError, InputError, argument, for_caller
from askonce.features.encoders.loading import open_encoder
from askonce.features.pairwise.cosine import CosineFeature
from askonce.features.word_vectors.files import check_vector_source
from askonce.models.classical.extra_columns import column_names
from askonce.models.entry import Entry, Resources, Settings
from askonce.models.extras import require_extra
from askonce.models.neural.encoders import pretrained_on_quora
from askonce.models.pair_classifier import PairClassifier
from askonce.models.registry import entry_named, resolve_settings, select_models
from askonce.models.registry.neural import TEACHER
from askonce.models.registry.ours import REUSE_SETTINGS, fusion_key
from askonce.models.registry.own import own_entry
from askonce.pipelines.artifacts.records import Run
from askonce.pipelines.datasets.pairs import LabelledPairs
from askonce.pipelines.io.output.writing import unique_names

logger = logging.getLogger("pipelines")

RUN_SETTINGS = (*REUSE_SETTINGS, TEACHER)
"""Those that name a saved run. They are no setting of the estimator."""

# The legend says these in its own words, but for the device, which is no part of a model.
_NOT_LISTED_AS_CHANGES = (
    *("encoder", "fusion.encoder", "trainable_layers", "epochs", "glove", "device"),
    *("features", *RUN_SETTINGS),
)


class Start(NamedTuple):
    """A saved model to go on from, or to learn from."""

    model: PairClassifier
    run: Run


class Planned(NamedTuple):
    """One row of the table to be."""

    name: str
    settings: Settings
    entry: Entry
    start: Start | None = None


def entries_of(models: Any) -> dict[str, Entry]:
    """From `--model`'s text, an estimator, a function or an entry; or a list or a dict of such."""
    if isinstance(models, str):
        return {name: entry_named(name) for name in select_models(models)}
    if isinstance(models, Mapping):
        return {
            str(name): entry_named(each) if isinstance(each, str) else own_entry(name, each)
            for name, each in models.items()
        }
    entries: dict[str, Entry] = {}
    for each in models if isinstance(models, list | tuple) else [models]:
        if isinstance(each, str):
            entries |= entries_of(each)
        else:
            name = unique_names([*entries, _name_of(each)])[-1]
            entries[name] = own_entry(name, each)
    return entries


def plan_models(
    models: Any, given: Mapping[str, Any], vectors: str | None = None, start: Start | None = None
) -> list[Planned]:
    """A list of `trainable_layers` gives a row for each, as in paper S's table."""
    if not (entries := entries_of(models)):
        raise ArgumentError("No model was named.")
    if start:
        given = {**_settings_to_keep(start, entries, given), **given}
    resolved = resolve_settings(entries, given)
    lacking: dict[str, list[str]] = {}
    for name, settings in resolved.items():
        try:
            _check_needs(Planned(name, settings, entries[name]))
        except InputError as error:
            if not isinstance(models, str) or models.strip() != "all":
                raise
            lacking.setdefault(str(error), []).append(name)
    for reason, names in lacking.items():
        skipped = ", ".join(names) if len(names) < 5 else f"{len(names)} models"
        logger.warning("Skipping %s. %s", skipped, reason)
        resolved = {name: resolved[name] for name in resolved if name not in names}
    for source in {vectors, *(settings.get("glove") for settings in resolved.values())} - {None}:
        check_vector_source(str(source))
    plan = []
    for name, settings in resolved.items():
        layers = settings.get("trainable_layers")
        is_list = isinstance(layers, tuple | list) and layers
        own_start = start if start and start.run.model == name else None
        changes = [{"trainable_layers": count} for count in layers or ()] if is_list else [{}]
        plan += [Planned(name, settings | each, entries[name], own_start) for each in changes]
    return plan


def plan_one(model: Any, given: Mapping[str, Any], vectors: str | None = None) -> Planned:
    """For a job that takes one model."""
    planned, *others = plan_models(model, given, vectors)
    if others:
        raise ArgumentError(f"This takes one model, but {1 + len(others)} are named.")
    return planned


def with_feature_columns(
    plan: Sequence[Planned], data: LabelledPairs, features: Any = None
) -> list[Planned]:
    """Give `features` to the models that take some, and spell each one's as the data does."""
    takes = [each.entry.group != "own" and "features" in each.settings for each in plan]
    if column_names(features) and not any(takes):
        raise ArgumentError(
            f"{argument('features')} is for the classical models, xgb_lexical and fusion, and none "
            "of them is chosen."
        )
    changed = list(plan)
    for at in compress(range(len(plan)), takes):
        given = column_names(features) or column_names(plan[at].settings["features"])
        names = column_names([data.column(name).name for name in given])
        changed[at] = plan[at]._replace(settings=plan[at].settings | {"features": names or None})
    return changed


def check_count(name: str, value: int | None, least: int) -> None:
    if value is not None and not (isinstance(value, Integral) and value >= least):
        raise ArgumentError(f"{argument(name)} takes a whole number from {least}, not {value}.")


def _check_needs(planned: Planned) -> None:
    name, settings, entry, _ = planned
    if entry.uses_torch:
        require_extra("neural")
    if (key := fusion_key(name, "encoder")) and not settings.get("fusion_run"):
        open_encoder(settings[key])
    if entry.group in ("baselines", "own"):
        first = entry.build(settings, Resources()).estimator
        if isinstance(first, Pipeline) and isinstance(first[0], CosineFeature):
            open_encoder(first[0].encoder)


def _name_of(model: Any) -> str:
    inner = getattr(model, "estimator", model) if isinstance(model, PairClassifier) else model
    last = inner[-1] if isinstance(inner, Pipeline) else inner
    return str(getattr(last, "__name__", type(last).__name__))


def _settings_to_keep(
    start: Start, entries: Mapping[str, Entry], given: Mapping[str, Any]
) -> Settings:
    """Those of a run to go on from, where the user gives no others."""
    run, flag = start.run, for_caller(python="from_run=", command="--from")
    if not run.model.startswith(("xgb_", "fusion", "deep_", "bte_", "tuned_")) or ":" in run.model:
        raise ArgumentError(
            f"{flag} takes a run of fusion, an XGBoost model or a network, not of {run.model}."
        )
    if run.model not in entries:
        raise ArgumentError(f"{flag} names a run of {run.model}, which is not among the models.")
    known = {"recipe", *entries[run.model].defaults("default")}
    known -= {"device", "glove", TEACHER, *given}
    # A run lists no setting that is newer than itself, and today's default may not fit its weights.
    unlisted = start.model.estimator_.get_params() if entries[run.model].uses_torch else {}
    return {
        f"{run.model}.{key}": tuple(value) if isinstance(value, list) else value
        for key, value in {**unlisted, **run.settings}.items()
        if key in known
    }


def describe(planned: Planned, resources: Resources, details: Mapping[str, Any]) -> str:
    """What sets a trained model apart from others of its name, for the table's legend."""
    entry, settings = planned.entry, planned.settings
    has_one_recipe = entry.defaults("paper") == entry.defaults("default")
    recipe = f"{'default' if has_one_recipe else settings['recipe']} recipe"
    parts = [{"baselines": "a baseline", "own": "your own model"}.get(entry.group, recipe)]
    if entry.uses_vectors:
        vectors = settings.get("glove") or resources.vectors
        parts.append(
            f"word vectors {Path(str(vectors)).name}"
            if vectors
            else "word2vec trained on the training part"
        )
    for kind in ("sentence_encoder", "encoder"):
        if name := details.get(kind):
            warning = " (PRETRAINED ON QUORA PAIRS)" if pretrained_on_quora(name) else ""
            parts.append(f"{kind.replace('_', ' ')} {name}{warning}")
    if entry.group != "own" and (columns := settings.get("features")):
        parts.append(f"with the columns {' + '.join(columns)}")
    if "cosine_threshold" in details:
        parts.append(f"a duplicate from a cosine of {details['cosine_threshold']:g}")
    if count := details.get("trained_on_test_pairs"):
        parts.append(f"TRAINED ON {count:,} OF THE TEST PAIRS")
    if "trainable_layers" in details:
        parts.append(f"k={details['trainable_layers']}")
    if "epochs" in details:
        parts.append(f"epochs={round(details['epochs'], 1):g}")
    for member, n_train in details.get("reused", {}).items():
        parts.append(f"a saved {member} of {n_train:,} pairs")
    parts += [f"also {member}" for member in details.get("other_members", ())]
    if teacher := details.get("teacher"):
        parts.append(f"TAUGHT BY {teacher}")
    if planned.start:
        earlier = planned.start.run
        parts.append(
            f"going on from a run of {earlier.n_train:,} pairs of {earlier.data.train_name}"
        )
    if count := details.get("refitted_on"):
        parts.append(f"refitted on all {count:,} pairs after these held-out figures were taken")
    if prevalence := details.get("prevalence"):
        parts.append(f"then corrected for a prevalence of {prevalence:g}")
    defaults = entry.defaults(settings["recipe"])
    changed = (key for key in defaults if settings[key] != defaults[key])
    parts += [f"{key}={settings[key]}" for key in changed if key not in _NOT_LISTED_AS_CHANGES]
    return ", ".join(parts)
