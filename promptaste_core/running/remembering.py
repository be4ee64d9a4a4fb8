"""An extractor that reads no text twice."""

import json
from collections.abc import Iterable, Sequence

from promptaste.extraction.extractor import Extractor
from promptaste.schemas.triplets import Finding, Result, Sentence, Span
from promptaste.store.memory import Memory
from promptaste.text.screening import screen


class RememberingExtractor:
    def __init__(self, extractor: Extractor, memory: Memory | None = None) -> None:
        self.extractor, self.memory = extractor, memory or Memory.named(extractor.fingerprint)
        self.computed = 0
        """Texts that the model had to read."""

    def unread(self, texts: Iterable[str]) -> list[str]:
        readable = [text for text in dict.fromkeys(texts) if not screen(text)]
        known = self.memory.recall(readable)
        return [text for text in readable if text not in known]

    def extract(self, texts: Sequence[str]) -> list[Result]:
        screened = {text: screen(text) for text in texts}
        results = {text: result for text, result in screened.items() if result}
        known = self.memory.recall(text for text in screened if text not in results)
        results |= {text: _unpack(text, packed) for text, packed in known.items()}
        fresh = self.extractor.extract(text for text in screened if text not in results)
        self.memory.remember({result.text: _pack(result) for result in fresh})
        self.computed += len(fresh)
        results |= {result.text: result for result in fresh}
        return [results[text] for text in texts]


def _pack(result: Result) -> bytes:
    """Offsets alone."""
    findings = [
        (f.polarity, f.score, f.aspect.start, f.aspect.end, f.opinion.start, f.opinion.end) for f in result.findings
    ]
    return json.dumps([result.english, result.sentences, findings]).encode()


def _unpack(text: str, packed: bytes) -> Result:
    english, sentences, rows = json.loads(packed)
    findings = (
        Finding(aspect=Span.of(text, *offsets[:2]), opinion=Span.of(text, *offsets[2:]), polarity=polarity, score=score)
        for polarity, score, *offsets in rows
    )
    return Result.of(text, findings, english=english, sentences=tuple(map(Sentence._make, sentences)))
