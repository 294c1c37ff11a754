"""The one exception for faults that the user can fix."""

import difflib
from collections.abc import Collection


class InputError(ValueError):
    """A file, a setting or a name is wrong. The message says what to do about it."""


def check_choice(kind: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices, and name the nearest.

    >>> check_choice("recipe", "papr", ["default", "paper"])
    Traceback (most recent call last):
    features.errors.InputError: Unknown recipe 'papr'. Did you mean paper? Choices: default, paper.
    """
    if isinstance(value, str) and value in choices:
        return
    nearest = difflib.get_close_matches(str(value), choices, n=1)
    suggestion = f" Did you mean {nearest[0]}?" if nearest else ""
    listing = ", ".join(choices)
    if len(listing) > 400:
        listing = f"{len(choices)} in all; `askonce models` lists the models and their settings"
    raise InputError(f"Unknown {kind} {value!r}.{suggestion} Choices: {listing}.")
