"""Keep an encoder's vectors on disk, so that a second run is quick."""

import hashlib
import os
import sqlite3
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from askonce.logs import get_logger

logger = get_logger(__name__)

TokenIds = tuple[int, ...]


def cache_folder() -> Path:
    """`ASKONCE_CACHE`, else the system's place for a user's caches."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("ASKONCE_CACHE") or user_cache_path("askonce"))


class VectorCache:
    """A SQLite file for each encoder. It holds hashes, not texts, and may be deleted at any time.

    A cache that can't be read or written costs time and a notice, never a result.
    """

    def __init__(self, fingerprint: str) -> None:
        self._path = cache_folder() / f"vectors-{fingerprint[:16]}.sqlite"
        self._database: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        with self._giving_up_on_error():
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._database = sqlite3.connect(self._path, timeout=30)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"
            )
        return self

    def __exit__(self, *error: object) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def find(self, sequences: Sequence[TokenIds]) -> dict[TokenIds, NDArray[np.float16]]:
        """The vectors of those sequences that are stored."""
        by_key = {_key(ids): ids for ids in sequences}
        query = f"SELECT key, vector FROM vectors WHERE key IN ({','.join('?' * len(by_key))})"
        with self._giving_up_on_error():
            rows = self._database.execute(query, list(by_key)) if self._database else ()
            return {by_key[key]: np.frombuffer(vector, "<f2") for key, vector in rows}
        return {}

    def add(self, vectors: Mapping[TokenIds, NDArray[np.float16]]) -> None:
        """Store these at once, so that a killed run keeps what it has encoded."""
        if self._database and vectors:
            rows = ((_key(ids), vector.astype("<f2").tobytes()) for ids, vector in vectors.items())
            with self._giving_up_on_error(), self._database:
                self._database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def _giving_up_on_error(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            logger.warning("Going on without the cache %s: %s.", self._path, error)
            self.__exit__()


def _key(ids: TokenIds) -> bytes:
    return hashlib.blake2b(array("I", ids), digest_size=16).digest()
