"""Loggers keep their released names, which start with `features`, `models` or `pipelines`."""

import logging

from askonce.old_paths import OLD_PATHS

_OLD_NAMES = {new: old for old, successors in OLD_PATHS.items() for new in successors.split()}


def get_logger(module: str) -> logging.Logger:
    """The logger of the module with this `__name__`.

    >>> get_logger("askonce.features.encoders.cache").name
    'features.vector_cache'
    """
    path = module.removeprefix("askonce.")
    return logging.getLogger(_OLD_NAMES.get(path, path))
