"""The tables of each index format. A new index starts in format 1, and is migrated like an old."""

import json
import sqlite3
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from askonce.features.errors import StoredFileError

FORMAT_VERSION = 2

_APPLICATION_ID = int.from_bytes(b"ask1")
_FORMAT_1 = (
    "CREATE TABLE encoder (name TEXT NOT NULL, sha256 TEXT NOT NULL, width INTEGER NOT NULL)",
    # A text's number is never used twice, so a side file knows which texts came after it.
    "CREATE TABLE texts (number INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL UNIQUE,"
    " cleaned TEXT NOT NULL, vector BLOB NOT NULL)",
    "CREATE TABLE questions (id TEXT PRIMARY KEY, text TEXT NOT NULL, number INTEGER)",
    "CREATE TABLE templates (line TEXT PRIMARY KEY, count INTEGER NOT NULL)",
    "CREATE TABLE revisions (number INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
)
_TO_FORMAT_2 = (
    "DROP TABLE encoder",
    "CREATE TABLE settings (content TEXT NOT NULL, checksum INTEGER NOT NULL)",
    "ALTER TABLE texts ADD COLUMN checksum INTEGER",
    "UPDATE texts SET checksum = checksum(key, cleaned, vector)",
    "ALTER TABLE revisions ADD COLUMN changed_texts INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE questions RENAME TO questions_1",
    "CREATE TABLE questions (place INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
    " text TEXT NOT NULL, number INTEGER, fields TEXT NOT NULL, is_numbered INTEGER NOT NULL,"
    " checksum INTEGER NOT NULL, text_checksum INTEGER NOT NULL)",
    "INSERT INTO questions SELECT rowid, id, text, number, '{}', 0,"
    " checksum(id, text, number, '{}', 0), checksum(text) FROM questions_1",
    "DROP TABLE questions_1",
    "CREATE INDEX questions_by_text ON questions (number)",
    "CREATE INDEX questions_by_spelling ON questions (text_checksum)",
    # A tag is the hash of a field's name and one of its values, by which a filter finds its rows.
    "CREATE TABLE tags (tag INTEGER, place INTEGER, PRIMARY KEY (tag, place)) WITHOUT ROWID",
    "CREATE TABLE verdicts (id1 TEXT, id2 TEXT, is_duplicate INTEGER NOT NULL,"
    " time TEXT NOT NULL, PRIMARY KEY (id1, id2))",
    "PRAGMA user_version = 2",
)


class DamageError(Exception):
    """The file's bytes are not those that were written. SQLite itself notices only some changes."""


@dataclass
class Settings:
    """All that an index knows of itself, stored as one JSON object."""

    encoder: str
    width: int
    language: str = "en"
    effort: str = "normal"
    spec: dict[str, Any] | None = None
    """An `EncoderSpec`'s fields, unless the encoder was an object in memory."""
    probe: list[float] | None = None
    """The vectors of some fixed texts, by which the encoder is known again."""
    sha256: str = ""
    """Format 1 knew its encoder by this."""
    columns: list[str] = field(default_factory=list)
    highest_id: int = 0
    text_count: int = 0
    templates_checksum: int = 0
    profile: dict[str, Any] | None = None

    @classmethod
    def read(cls, database: sqlite3.Connection, version: int) -> Self:
        query = "name, width, sha256 FROM encoder" if version == 1 else "* FROM settings"
        if not (row := database.execute(f"SELECT {query}").fetchone()):
            raise DamageError("its settings are missing")
        if version == 1:
            return cls(row[0], row[1], sha256=row[2])
        if checksum(row[0]) != row[1]:
            raise DamageError("its settings have changed")
        return cls(**json.loads(row[0]))

    def write(self, database: sqlite3.Connection) -> None:
        content = json.dumps(asdict(self))
        database.execute("DELETE FROM settings")
        database.execute("INSERT INTO settings VALUES (?, ?)", (content, checksum(content)))


def version_of(database: sqlite3.Connection, path: Path) -> int:
    """The format, or 0 for an empty file."""
    if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        return 0
    application, version, page_size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version", "page_size")
    )
    if application != _APPLICATION_ID:
        raise StoredFileError(f"{path} is another program's database, not an askonce index.")
    if version > FORMAT_VERSION:
        raise StoredFileError(
            f"{path} has index format {version}, newer than the {FORMAT_VERSION} that this "
            "askonce reads. Upgrade askonce."
        )
    if version < 1 or path.stat().st_size % page_size:
        raise DamageError("it is cut short, or its header has changed")
    return version


def migrate(database: sqlite3.Connection, version: int) -> None:
    """To the present format, within the caller's transaction."""
    database.create_function("checksum", -1, checksum, deterministic=True)
    for step in (_FORMAT_1, _TO_FORMAT_2)[version:]:
        for statement in step:
            database.execute(statement)


def checksum(*values: object) -> int:
    """Of one row's values."""
    parts = (at if isinstance(at, bytes) else str(at).encode(errors="replace") for at in values)
    return zlib.crc32(b"\x1f".join(parts))
