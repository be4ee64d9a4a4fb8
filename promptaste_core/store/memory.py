"""Values that outlive a run, so that a killed run resumes and a longer export costs only its new rows."""

import hashlib
import logging
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from promptaste.store.home import home

_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
"""The last is a table of another shape."""
logger = logging.getLogger(__name__)


class Memory:
    """An SQLite file of values by the checksums of their texts. No text of a review is stored.

    It only saves time, so no fault in it stops a run or changes a result.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._writable = True

    @classmethod
    def named(cls, fingerprint: str) -> "Memory":
        """The store's own. A fingerprint starts with a model's id, by which `prune` knows it."""
        return cls(home() / "extractions" / f"{fingerprint}.sqlite")

    def recall(self, texts: Iterable[str]) -> dict[str, bytes]:
        """Without whatever is missing, unreadable or fails its checksum."""
        values = {}
        query = "SELECT CAST(result AS BLOB), CAST(checksum AS BLOB) FROM results WHERE key = ?"
        with suppress(sqlite3.DatabaseError, OSError), self._database() as database:
            for text in texts:
                for value, checksum in database.execute(query, [key := _key(text)]).fetchall():
                    if value and checksum == _checksum(key, value):
                        values[text] = value
        return values

    def remember(self, values: Mapping[str, bytes]) -> None:
        self._keep([(key := _key(text), value, _checksum(key, value)) for text, value in values.items()])

    def absorb(self, other: Path) -> None:
        """Take in what another memory of the same things holds."""
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(f"{other.as_uri()}?mode=ro", uri=True)) as theirs:
            self._keep(theirs.execute("SELECT key, result, checksum FROM results").fetchall())

    def _keep(self, rows: Sequence[tuple[bytes, bytes, bytes]]) -> None:
        if not rows or not self._writable:
            return
        try:
            try:
                self._insert(rows)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname not in _DAMAGED:
                    raise
                self.path.unlink(missing_ok=True)
                self._insert(rows)
        except (sqlite3.DatabaseError, OSError) as error:
            self._writable = False
            _warn_once(self.path.parent, str(error))

    def _insert(self, rows: Sequence[tuple[bytes, bytes, bytes]]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)  # A checksum confirms a guess at a text.
        with self._database() as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS results (key PRIMARY KEY, result, checksum) WITHOUT ROWID")
            database.executemany("INSERT OR REPLACE INTO results (key, result, checksum) VALUES (?, ?, ?)", rows)

    def _database(self) -> closing[sqlite3.Connection]:
        """It is never created here, and a write-protected one opens for reading."""
        return closing(sqlite3.connect(f"{self.path.as_uri()}?mode=rw", timeout=600, uri=True))


@cache
def _warn_once(folder: Path, error: str) -> None:
    logger.warning("Results are not remembered, because %s cannot be written (%s).", folder, error)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()


def _checksum(key: bytes, value: bytes) -> bytes:
    return hashlib.blake2b(key + value, digest_size=8).digest()
