"""Open an index's SQLite file for one transaction, and say plainly why that fails."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from askonce.features.errors import StoredFileError, worded
from askonce.features.files import check_writable
from askonce.pipelines.search.index.schema import DamageError, version_of
from askonce.pipelines.search.index.store import Store

_WAIT_SECONDS = 600
_CHECKPOINT_MILLISECONDS = 250
_MENDING = "Restore it from a copy, or delete it and add the export again."


@contextmanager
def transaction(path: Path, *, write: bool = False, create: bool = False) -> Iterator[Store]:
    """Writers take turns. A reader sees the last whole write, and waits for none."""
    maker = worded(python="add()", command=f"`askonce index add {path} FILE`")
    absent = StoredFileError(f"No index at {path}. {maker} makes one.")
    if not path.exists():
        if not create:
            raise absent
        check_writable(path.parent)
    elif path.is_dir():
        raise StoredFileError(f"{path} is a folder, and an index is a file.")
    try:
        with closing(_connect(path, write)) as database:
            if write:
                version_of(database, path)  # Another program's file must keep its journal mode.
                database.execute("PRAGMA journal_mode = WAL")
                # A removed question's text should leave the file too.
                database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            store = Store(database, path)
            if store.is_new and not create:
                raise absent
            yield store
            database.execute("COMMIT")
            if write:
                # Left to the closing, this would lock readers out while it copies. It waits for
                # queries, but not for a reader that takes long.
                database.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_MILLISECONDS}")
                database.execute("PRAGMA wal_checkpoint(FULL)")
    except DamageError as error:
        raise StoredFileError(f"{path} is damaged: {error}. {_MENDING}") from error
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise StoredFileError(_explained(path, error)) from error


def _connect(path: Path, write: bool) -> sqlite3.Connection:
    target = path.resolve() if path.exists() or write else None
    address = target.as_uri() if target else "file::memory:"
    if target and not write and _is_frozen(target):
        address += "?immutable=1"
    return sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)


def _is_frozen(path: Path) -> bool:
    """Whether it is read-only and closed. SQLite would need to make its log's files to read it."""
    is_writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    return not is_writable and not any(Path(f"{path}{at}").exists() for at in ("-wal", "-journal"))


def _explained(path: Path, error: Exception) -> str:
    match getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF:
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return f"Can't use {path}: its disk is full or failing. The last whole write stands."
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return f"Can't write {path}: it, or its folder, is read-only."
        case sqlite3.SQLITE_BUSY:
            return f"Another process has been writing {path} for {_WAIT_SECONDS // 60} minutes."
        case sqlite3.SQLITE_NOTADB:
            order = worded(python="", command=" The index comes before the file.")
            return f"{path} is no index: it is not a database, or its start is damaged.{order}"
    return f"{path} is damaged: {error!s:.200}. {_MENDING}"
