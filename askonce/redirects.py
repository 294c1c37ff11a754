"""Keep the import paths of version 0.1 working, without getting in an application's way.

An old module is an empty one that forwards to its successors, so each class exists once.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from askonce.old_paths import OLD_PATHS

_redirected: set[str] = set()
_swapping = threading.RLock()


def redirect(name: str) -> None:
    """Make the module being imported as `features`, `models` or `pipelines` stand for ours.

    An application's module of that name takes its place. Its folder without `__init__.py`, which
    Python would pass over for our package, is searched before our old paths.
    """
    folders: list[str] = []
    for entry in sys.path:
        spec = PathFinder.find_spec(name, [entry])
        if spec and not spec.loader:
            folders.append(str(Path(entry, name).absolute()))
        elif spec and spec.loader and not Path(entry, "askonce").is_dir():
            sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
            return
    vars(sys.modules[name]).update(__path__=folders, __getattr__=partial(_public_name, name))
    if not _redirected:
        # Last, so that an application's own files are found first.
        sys.meta_path.append(_OldPathFinder())
    _redirected.add(name)


@contextmanager
def old_paths_first() -> Iterator[None]:
    """Let an unpickler find our old modules, even where an application has their names."""
    with _swapping:
        displaced = {name: sys.modules.get(name) for name in OLD_PATHS}
        for name, theirs in displaced.items():
            sys.modules[name] = _forwarding(ModuleType(name), theirs)
        try:
            yield
        finally:
            for name, theirs in displaced.items():
                if theirs:
                    sys.modules[name] = theirs
                else:
                    del sys.modules[name]


class _OldPathFinder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in OLD_PATHS or name.partition(".")[0] not in _redirected:
            return None
        if name == "pipelines.run":  # `python -m` needs the code itself.
            script = find_spec("askonce.pipelines.run")
            return script and spec_from_file_location(name, script.origin)
        is_package = any(old.startswith(f"{name}.") for old in OLD_PATHS)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _forwarding(module)


def _public_name(package: str, name: str) -> Any:
    ours = import_module(f"askonce.{package}")
    if name == "__all__" or name in ours.__all__:
        return getattr(ours, name)
    raise AttributeError(f"module {package!r} has no attribute {name!r}")


def _forwarding(module: ModuleType, fallback: ModuleType | None = None) -> ModuleType:
    def forward(name: str) -> Any:
        # An old submodule is left to the import system: a new one may have taken its name.
        is_submodule = f"{module.__name__}.{name}" in OLD_PATHS
        if not is_submodule and (name == "__all__" or not name.startswith("__")):
            for path in OLD_PATHS[module.__name__].split():
                if hasattr(successor := import_module(f"askonce.{path}"), name):
                    return getattr(successor, name)
        if fallback:
            return getattr(fallback, name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = forward
    return module
