"""The settings of the trainer, and what it needs from its caller."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Protocol

from askonce.errors import ArgumentError, check_choice

SAMPLINGS = ("balanced", "weighted", "shuffled")
DEVICES = ("auto", "cpu", "cuda", "mps")


@dataclass(kw_only=True, repr=False, eq=False)
class Training:
    """How a network is trained. docs/neural.md explains each setting.

    A pickle that lacks a setting gets the value here, so a new one must be off by default.
    """

    epochs: int = 2
    batch_size: int | None = None
    learning_rate: float | None = None
    weight_decay: float = 0.01
    warmup: float = 0.06
    decay: bool = True
    max_gradient_norm: float | None = 1.0
    sampling: str = "balanced"
    skip_easy: bool = False
    implied_draws: int = 0
    mined_neighbours: int = 0
    both_orders: bool = False
    agreement: bool = True
    mark_shared: bool = False
    averaging: float = 0.0
    like_length: bool = True
    pad_to_max: bool = False
    validation_share: float = 0.1
    checks_per_epoch: int = 2
    patience: int | None = 3
    calibrate: bool = True
    mixed_precision: bool = True
    cuda_graphs: bool = False
    device: str = "auto"
    max_tokens: int = 64
    dropout: float = 0.0
    random_state: int = 0
    n_jobs: int = -1

    def check_settings(self) -> None:
        """Refuse a wrong value before any work is done."""
        check_choice("sampling", self.sampling, SAMPLINGS)
        check_choice("device", self.device, DEVICES)
        self._check_range(Integral, 1, None, "epochs", "checks_per_epoch", "patience?")
        self._check_range(Integral, 0, 100, "implied_draws", "mined_neighbours")
        self._check_range(Integral, 2, None, "batch_size?")
        self._check_range(Integral, 8, 512, "max_tokens")
        self._check_range(Real, 0, None, "learning_rate?", "weight_decay", "max_gradient_norm?")
        self._check_range(Real, 0, 0.9, "warmup", "validation_share", "dropout", "averaging")
        self._check_flags("decay", "like_length", "pad_to_max", "calibrate", "mixed_precision")
        self._check_flags("both_orders", "agreement", "mark_shared", "cuda_graphs", "skip_easy")

    def _check_range(self, kind: Any, least: float, most: float | None, *names: str) -> None:
        """A name that ends in `?` may also be None."""
        for name in names:
            value: Any = getattr(self, name.rstrip("?"))
            if value is None and name.endswith("?"):
                continue
            if not (isinstance(value, kind) and value >= least and (most is None or value <= most)):
                number = "a whole number" if kind is Integral else "a number"
                span = f"from {least}" + ("" if most is None else f" to {most}")
                raise ArgumentError(f"{name.rstrip('?')} takes {number} {span}, not {value!r}.")

    def _check_flags(self, *names: str) -> None:
        for name in names:
            if getattr(self, name) not in (True, False):
                raise ArgumentError(f"{name} takes true or false, not {getattr(self, name)!r}.")


class Checkpoint(Protocol):
    """A place where the trainer keeps its state, so that a killed run can go on."""

    def load(self) -> dict[str, Any] | None:
        """The state to go on from, if any."""

    def is_due(self) -> bool:
        """Whether it is time to save again."""

    def save(self, state: dict[str, Any]) -> None:
        """Replace the saved state."""
