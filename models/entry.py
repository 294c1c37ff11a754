"""What the registry needs to know of a model."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from threadpoolctl import threadpool_limits

from askonce.features.word_vectors.vectors import VectorSource
from askonce.models.pair_classifier import PairClassifier

Settings = dict[str, Any]

RECIPES = ("default", "paper")


@dataclass(frozen=True)
class Resources:
    """What a run gives to all its models alike: its `seed`, `jobs` and word `vectors`."""

    seed: int = 0
    jobs: int = -1
    vectors: VectorSource = None

    def limiting_threads(self) -> AbstractContextManager[Any]:
        """Hold the numerical libraries to `jobs` threads."""
        return threadpool_limits(self.jobs if self.jobs > 0 else None)


@runtime_checkable
class Entry(Protocol):
    """A model's name stands for one of these. `run` also takes your own, under a name."""

    @property
    def group(self) -> str:
        """The word that selects this model with its kin, such as `classical`."""

    @property
    def uses_vectors(self) -> bool:
        """Whether the model reads `Resources.vectors`."""

    @property
    def uses_torch(self) -> bool:
        """Whether the model needs the `neural` extra."""

    def defaults(self, recipe: str) -> Settings:
        """Every setting that the model has under this recipe, with its value."""

    def build(self, settings: Settings, resources: Resources) -> PairClassifier:
        """An unfitted model, given a value for each key of `defaults` and for `recipe`."""
