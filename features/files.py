"""Files and folders that appear whole or not at all."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from askonce.features.errors import InputError


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Give a hidden path to fill, as a file or a folder, and rename it to `target` at the end."""
    partial = target.with_name(f".partial-{secrets.token_hex(6)}{target.suffix}")
    try:
        yield partial
        # Without this, a power cut could leave the new name on empty files.
        for written in partial.iterdir() if partial.is_dir() else [partial]:
            with written.open("rb+") as file:
                os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise InputError(f"Can't write {target}: {error.strerror or error}.") from error
    finally:
        if partial.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
        elif partial.exists():
            partial.unlink()


def check_writable(folder: Path, *, create: bool = False) -> None:
    """Fail now, rather than after the long work, if no file can be made in a folder."""
    try:
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Can't write in the folder {folder}: {error.strerror}.") from error
