"""The index's one SQLite file, which is the truth: ids, texts and vectors."""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from askonce.features.encoders.sentence_encoder import SentenceEncoder, Vectors
from askonce.features.errors import StoredFileError, argument, worded

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"ask1")
_WAIT_SECONDS = 120
_SCHEMA = (
    "CREATE TABLE encoder (name TEXT NOT NULL, sha256 TEXT NOT NULL, width INTEGER NOT NULL)",
    # A text's number is never used twice, so a side file knows which texts came after it.
    "CREATE TABLE texts (number INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL UNIQUE,"
    " cleaned TEXT NOT NULL, vector BLOB NOT NULL)",
    "CREATE TABLE questions (id TEXT PRIMARY KEY, text TEXT NOT NULL, number INTEGER)",
    "CREATE INDEX questions_by_text ON questions (number)",
    "CREATE TABLE templates (line TEXT PRIMARY KEY, count INTEGER NOT NULL)",
    "CREATE TABLE revisions (number INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_AMONG = "IN (SELECT value FROM json_each(?))"


class Store:
    """One transaction on an index. A write is whole or absent, and reads see one revision."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._run, self._run_many, self.path = database.execute, database.executemany, path
        self.is_new = not self._one("SELECT count(*) FROM sqlite_schema")
        if not self.is_new and self._one("PRAGMA application_id") != _APPLICATION_ID:
            raise StoredFileError(f"{path} is another program's database, not an askonce index.")
        if (version := self._one("PRAGMA user_version")) > FORMAT_VERSION:
            raise StoredFileError(
                f"{path} has index format {version}, newer than the {FORMAT_VERSION} that this "
                "askonce reads. Upgrade askonce."
            )

    def create(self, encoder: SentenceEncoder) -> None:
        for statement in _SCHEMA:
            self._run(statement)
        self._run(
            "INSERT INTO encoder VALUES (?, ?, ?)",
            (encoder.name, encoder.fingerprint, encoder.width),
        )
        self.is_new = False

    def check_encoder(self, encoder: SentenceEncoder) -> None:
        name, fingerprint = self._run("SELECT name, sha256 FROM encoder").fetchone()
        if fingerprint != encoder.fingerprint:
            raise StoredFileError(
                f"{self.path} was made with the encoder {name} ({fingerprint[:8]}), not with "
                f"{encoder.name} ({encoder.fingerprint[:8]}). Name its own with "
                f"{argument('encoder')}, or add the rows to a new index."
            )

    def info(self) -> dict[str, Any]:
        return {
            "count": self._one("SELECT count(*) FROM questions"),
            "distinct_texts": self._one("SELECT count(*) FROM texts"),
            "encoder": self._one("SELECT name FROM encoder"),
            "revision": self._one("SELECT max(number) FROM revisions"),
            "format_version": self._one("PRAGMA user_version"),
        }

    def revision(self) -> str:
        """A random token: two copies of a file can reach one number by different writes."""
        return self._one("SELECT token FROM revisions ORDER BY number DESC LIMIT 1")

    def has_had(self, revision: str) -> bool:
        return bool(self._one("SELECT count(*) FROM revisions WHERE token = ?", revision))

    def templates(self) -> dict[str, int]:
        return {} if self.is_new else dict(self._run("SELECT line, count FROM templates"))

    def questions(self) -> dict[str, str]:
        """Every id, with its text."""
        return dict(self._run("SELECT id, text FROM questions"))

    def known_ids(self, ids: Sequence[str]) -> set[str]:
        return {id for id in ids if self._one("SELECT count(*) FROM questions WHERE id = ?", id)}

    def number_of(self, key: bytes) -> int | None:
        return (
            None if self.is_new else self._one("SELECT max(number) FROM texts WHERE key = ?", key)
        )

    def numbers(self) -> list[int]:
        return [number for (number,) in self._run("SELECT number FROM texts")]

    def sample(self, count: int) -> list[int]:
        """The numbers of the texts whose keys come first, in rising order."""
        rows = self._run("SELECT number FROM texts ORDER BY key LIMIT ?", [count])
        return sorted(number for (number,) in rows)

    def texts(self, numbers: Sequence[int]) -> tuple[list[str], Vectors]:
        """The cleaned texts and the vectors of these numbers, which must be in rising order."""
        query = f"SELECT cleaned, vector FROM texts WHERE number {_AMONG} ORDER BY number"
        texts, vectors = [], np.empty((len(numbers), self._one("SELECT width FROM encoder")), "f4")
        for at, (text, vector) in enumerate(self._run(query, [json.dumps(numbers)])):
            texts.append(text)
            vectors[at] = np.frombuffer(vector, "<f2")
        return texts, vectors

    def questions_with(self, number: int, limit: int) -> list[tuple[str, str]]:
        query = "SELECT id, text FROM questions WHERE number = ? ORDER BY rowid LIMIT ?"
        return self._run(query, (number, limit)).fetchall()

    def add_texts(self, keys: Iterable[bytes], texts: Iterable[str], vectors: Vectors) -> None:
        rows = zip(keys, texts, (row.astype("<f2").tobytes() for row in vectors), strict=True)
        self._run_many("INSERT OR IGNORE INTO texts (key, cleaned, vector) VALUES (?, ?, ?)", rows)

    def put_questions(
        self, rows: Iterable[tuple[str, str, bytes]], templates: dict[str, int]
    ) -> None:
        """Each row is an id, a text, and the key of its cleaned text."""
        self._run_many(
            "REPLACE INTO questions VALUES (?, ?, (SELECT number FROM texts WHERE key = ?))", rows
        )
        self._run_many("INSERT OR IGNORE INTO templates VALUES (?, ?)", templates.items())
        self._close_revision()

    def remove_questions(self, ids: Iterable[str]) -> None:
        self._run_many("DELETE FROM questions WHERE id = ?", ((id,) for id in ids))
        self._close_revision()

    def _close_revision(self) -> None:
        self._run(
            "DELETE FROM texts WHERE NOT EXISTS"
            " (SELECT 1 FROM questions WHERE questions.number = texts.number)"
        )
        self._run("INSERT INTO revisions (token) VALUES (?)", [secrets.token_hex(16)])

    def _one(self, query: str, *values: Any) -> Any:
        return self._run(query, values).fetchone()[0]


@contextmanager
def transaction(path: Path, *, write: bool = False, create: bool = False) -> Iterator[Store]:
    """Writers take turns. A reader waits only while a writer commits, never while it encodes."""
    maker = worded(python="add()", command=f"`askonce index add {path} FILE`")
    absent = StoredFileError(f"No index at {path}. {maker} makes one.")
    if not create and not path.exists():
        raise absent
    try:
        with closing(
            sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
        ) as database:
            # A removed question's text should leave the file too.
            database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            store = Store(database, path)
            if store.is_new and not create:
                raise absent
            yield store
            database.execute("COMMIT")
    except sqlite3.Error as error:
        raise StoredFileError(f"Can't use {path} as an index: {error}.") from error
