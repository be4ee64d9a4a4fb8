"""Results that outlive a run, so that a killed run resumes and a longer export costs only its new rows."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from promptaste.extraction.extractor import EXTRACTION_VERSION, Extractor
from promptaste.extraction.screening import screen
from promptaste.schemas.triplets import Remark, Result, Span, Triplet
from promptaste.store.home import home

_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
"""The last is a table of another shape."""
logger = logging.getLogger(__name__)


class RememberingExtractor:
    """Keeps checksums and offsets, one SQLite file per model and threshold. No text of a review is stored.

    The memory only saves time, so no fault in it stops a run or changes a result.
    """

    def __init__(self, extractor: Extractor) -> None:
        self.extractor = extractor
        name = f"{extractor.info.id}-{EXTRACTION_VERSION}-{type(extractor.runtime).__name__}-{extractor.threshold}"
        self.path = home() / "extractions" / f"{name}.sqlite"
        self.computed = 0
        """Texts that the model had to read."""
        self._writable = True

    def extract(self, texts: Sequence[str]) -> list[Result]:
        results = {text: result for text in texts if (result := screen(text))}
        keys = {
            text: hashlib.sha256(text.encode(errors="surrogatepass")).digest() for text in texts if text not in results
        }
        results |= self._recall(keys)
        fresh = self.extractor.extract(text for text in keys if text not in results)
        if fresh and self._writable:
            self._remember({keys[result.text]: _pack(result) for result in fresh})
        self.computed += len(fresh)
        results |= {result.text: result for result in fresh}
        return [results[text] for text in texts]

    def absorb(self, other: Path) -> None:
        """Take in what another memory of this model holds."""
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(f"{other.as_uri()}?mode=ro", uri=True)) as theirs:
            self._insert(theirs.execute("SELECT key, result, checksum FROM results").fetchall())

    def _recall(self, keys: Mapping[str, bytes]) -> dict[str, Result]:
        """Whatever is missing, unreadable or fails its checksum is simply extracted again."""
        results = {}
        query = "SELECT CAST(result AS BLOB), CAST(checksum AS BLOB) FROM results WHERE key = ?"
        with suppress(sqlite3.DatabaseError, OSError), self._database() as database:
            for text, key in keys.items():
                for packed, checksum in database.execute(query, [key]).fetchall():
                    if packed and checksum == _checksum(key, packed):
                        results[text] = _unpack(text, packed)
        return results

    def _remember(self, packed: Mapping[bytes, bytes]) -> None:
        rows = [(key, result, _checksum(key, result)) for key, result in packed.items()]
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
            logger.warning("Results are not remembered, because %s cannot be written (%s).", self.path.parent, error)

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


def _checksum(key: bytes, packed: bytes) -> bytes:
    return hashlib.blake2b(key + packed, digest_size=8).digest()


def _pack(result: Result) -> bytes:
    return json.dumps([result.english, [finding.flat()[2:] for finding in result.findings]]).encode()


def _unpack(text: str, packed: bytes) -> Result:
    english, rows = json.loads(packed)
    triplets, remarks = [], []
    for polarity, score, *offsets in rows:
        aspect, opinion = Span.of(text, *offsets[:2]), Span.of(text, *offsets[2:])
        if aspect.text:
            triplets.append(Triplet(aspect=aspect, opinion=opinion, polarity=polarity, score=score))
        else:
            remarks.append(Remark(opinion=opinion, polarity=polarity, score=score))
    return Result(text=text, triplets=tuple(triplets), remarks=tuple(remarks), english=english)
