"""Results that outlive a run, so that a killed run resumes and a longer export costs only its new rows."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing

from promptaste.extraction.extractor import EXTRACTION_VERSION, Extractor
from promptaste.extraction.screening import screen
from promptaste.schemas.triplets import Remark, Result, Span, Triplet
from promptaste.store.home import home


class RememberingExtractor:
    """Keeps checksums and offsets, one SQLite file per model and threshold. No text of a review is stored."""

    def __init__(self, extractor: Extractor) -> None:
        self.extractor = extractor
        name = f"{extractor.info.id}-{EXTRACTION_VERSION}-{type(extractor.runtime).__name__}-{extractor.threshold}"
        self.path = home() / "extractions" / f"{name}.sqlite"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.computed = 0
        """Texts that the model had to read."""

    def extract(self, texts: Sequence[str]) -> list[Result]:
        try:
            return self._extract(texts)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                raise OSError(f"{self.path}: {error}") from error
        self.path.unlink()
        return self._extract(texts)

    def _extract(self, texts: Sequence[str]) -> list[Result]:
        results = {text: result for text in texts if (result := screen(text))}
        keys = {
            text: hashlib.sha256(text.encode(errors="surrogatepass")).digest() for text in texts if text not in results
        }
        with closing(sqlite3.connect(self.path, timeout=600)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, result TEXT) WITHOUT ROWID")
            for text, key in keys.items():
                for (packed,) in database.execute("SELECT result FROM results WHERE key = ?", [key]).fetchall():
                    results[text] = _unpack(text, packed)
            fresh = self.extractor.extract(text for text in keys if text not in results)
            database.executemany(
                "INSERT OR REPLACE INTO results VALUES (?, ?)", [(keys[r.text], _pack(r)) for r in fresh]
            )
        self.computed += len(fresh)
        results |= {result.text: result for result in fresh}
        return [results[text] for text in texts]


def _pack(result: Result) -> str:
    return json.dumps([result.english, [finding.flat()[2:] for finding in result.findings]])


def _unpack(text: str, packed: str) -> Result:
    english, rows = json.loads(packed)
    triplets, remarks = [], []
    for polarity, score, *offsets in rows:
        aspect, opinion = Span.of(text, *offsets[:2]), Span.of(text, *offsets[2:])
        if aspect.text:
            triplets.append(Triplet(aspect=aspect, opinion=opinion, polarity=polarity, score=score))
        else:
            remarks.append(Remark(opinion=opinion, polarity=polarity, score=score))
    return Result(text=text, triplets=tuple(triplets), remarks=tuple(remarks), english=english)
