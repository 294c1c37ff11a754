"""From `--model` and `--set` to the list of models that a run trains."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from askonce.features.encoders.loading import open_encoder
from askonce.features.errors import InputError
from askonce.features.word_vectors.files import check_vector_source
from askonce.logs import get_logger
from askonce.models.entry import Resources, Settings
from askonce.models.extras import require_extra
from askonce.models.neural.encoders import pretrained_on_quora
from askonce.models.ours.entries import REUSE_SETTINGS, fusion_key
from askonce.models.registry import REGISTRY, resolve_settings, select_models

logger = get_logger(__name__)

# The legend says these in its own words, but for the device, which is no part of a model.
_NOT_LISTED_AS_CHANGES = (
    *("encoder", "fusion.encoder", "trainable_layers", "epochs", "glove", "device"),
    *REUSE_SETTINGS.values(),
)


class Planned(NamedTuple):
    """One row of the table to be."""

    name: str
    settings: Settings


def plan_models(choice: str, given: Mapping[str, Any], vectors: str | None = None) -> list[Planned]:
    """A list of `trainable_layers` gives a row for each, as in paper S's table."""
    resolved = resolve_settings(select_models(choice), given)
    lacking: dict[str, list[str]] = {}
    for name, settings in resolved.items():
        try:
            _check_needs(name, settings)
        except InputError as error:
            if choice.strip() != "all":
                raise
            lacking.setdefault(str(error), []).append(name)
    for reason, names in lacking.items():
        skipped = " and ".join(names) if len(names) < 3 else f"{len(names)} models"
        logger.warning("Skipping %s. %s", skipped, reason)
        resolved = {name: resolved[name] for name in resolved if name not in names}
    for source in {vectors, *(settings.get("glove") for settings in resolved.values())} - {None}:
        check_vector_source(str(source))
    plan = []
    for name, settings in resolved.items():
        layers = settings.get("trainable_layers")
        if isinstance(layers, tuple | list) and layers:
            plan += [Planned(name, settings | {"trainable_layers": count}) for count in layers]
        else:
            plan.append(Planned(name, settings))
    return plan


def _check_needs(name: str, settings: Settings) -> None:
    if REGISTRY[name].uses_torch:
        require_extra("neural")
    if (key := fusion_key(name, "encoder")) and not settings.get("fusion_run"):
        open_encoder(settings[key])


def describe(planned: Planned, resources: Resources, details: Mapping[str, Any]) -> str:
    """What sets a trained model apart from others of its name, for the table's legend."""
    entry, settings = REGISTRY[planned.name], planned.settings
    has_one_recipe = entry.defaults("paper") == entry.defaults("default")
    parts = [f"{'default' if has_one_recipe else settings['recipe']} recipe"]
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
    if "trainable_layers" in details:
        parts.append(f"k={details['trainable_layers']}")
    if "epochs" in details:
        parts.append(f"epochs={round(details['epochs'], 1):g}")
    for member, n_train in details.get("reused", {}).items():
        parts.append(f"a saved {member} of {n_train:,} pairs")
    defaults = entry.defaults(settings["recipe"])
    changed = (key for key in defaults if settings[key] != defaults[key])
    parts += [f"{key}={settings[key]}" for key in changed if key not in _NOT_LISTED_AS_CHANGES]
    return ", ".join(parts)
