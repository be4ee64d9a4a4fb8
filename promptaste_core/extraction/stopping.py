"""Extraction that another thread can call off."""

import copy
import threading
from collections.abc import Iterator, Sequence

import numpy as np

from promptaste.extraction.extractor import Extractor
from promptaste.graph.runtime import Runtime
from promptaste.schemas.triplets import Result

SENTENCES_AT_ONCE = 128
CHARACTERS_AT_ONCE = 50_000


class _Stopped(Exception):
    pass


class _StoppableRuntime:
    """One text can hold thousands of sentences, so stopping between texts would not do."""

    def __init__(self, runtime: Runtime, stop: threading.Event) -> None:
        self.runtime, self.stop = runtime, stop

    def predict(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        predictions: list[np.ndarray] = []
        for start in range(0, len(sentences), SENTENCES_AT_ONCE):
            if self.stop.is_set():
                raise _Stopped
            predictions += self.runtime.predict(sentences[start : start + SENTENCES_AT_ONCE])
        return predictions


def extract_until(
    stop: threading.Event, extractor: Extractor, texts: Sequence[str | None], threshold: float | None
) -> list[Result] | None:
    """As `extractor.extract`, but None soon after `stop` is set."""
    stoppable = copy.copy(extractor)
    stoppable.runtime = _StoppableRuntime(extractor.runtime, stop)
    results: dict[str | None, Result] = {}
    try:
        for group in _groups(list(dict.fromkeys(texts))):
            if stop.is_set():
                return None
            results.update(zip(group, stoppable.extract(group, threshold)))
    except _Stopped:
        return None
    return [results[text] for text in texts]


def _groups(texts: Sequence[str | None]) -> Iterator[Sequence[str | None]]:
    """Splitting words takes seconds too, if a whole request is split before its first sentence is read."""
    start = characters = 0
    for end, text in enumerate(texts, start=1):
        characters += len(text or "")
        if characters >= CHARACTERS_AT_ONCE or end == len(texts):
            yield texts[start:end]
            start, characters = end, 0
