"""Whether the `neural` extra is installed."""

from importlib.util import find_spec
from pathlib import Path

from features.errors import InputError

_PACKAGES = ("torch", "transformers", "accelerate")


def require_neural_extra() -> None:
    """Raise, with the command that installs them, unless all the packages are there."""
    missing = [name for name in _PACKAGES if find_spec(name) is None]
    if missing:
        checkout = Path(__file__).parents[2]
        command = (
            f'pip install -e "{checkout}[neural]"'
            if (checkout / "setup.cfg").exists()
            else 'pip install ".[neural]" in a checkout of askonce'
        )
        raise InputError(f"The neural models need {', '.join(missing)}. Run: {command}")
