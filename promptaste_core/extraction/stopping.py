"""Extraction that another thread can call off."""

import copy
import threading
from collections.abc import Iterator, Sequence

import numpy as np

from promptaste.batches import filled, of_size
from promptaste.extraction.extractor import Extractor, characters_of
from promptaste.graph.runtime import Runtime
from promptaste.schemas.triplets import Result

CHARACTERS_A_SENTENCE = 480
"""That of a very long one, so that a step is short whatever the text."""


class _Stopped(Exception):
    pass


class _StoppableRuntime:
    """One text can hold thousands of sentences, so stopping between texts would not do."""

    def __init__(self, runtime: Runtime, stop: threading.Event) -> None:
        self.runtime, self.stop = runtime, stop
        self.characters_at_once = runtime.characters_at_once

    def start(self, sentences: Sequence[Sequence[str]]) -> Iterator[np.ndarray]:
        step = self.characters_at_once // CHARACTERS_A_SENTENCE
        order = sorted(range(len(sentences)), key=lambda i: len(sentences[i]))  # Similar lengths share batches.
        found: dict[int, np.ndarray] = {}
        for chosen in of_size(order, step):
            if self.stop.is_set():
                raise _Stopped
            found.update(zip(chosen, self.runtime.start([sentences[i] for i in chosen]), strict=True))
        return (found[i] for i in range(len(sentences)))


def extract_until(
    stop: threading.Event, extractor: Extractor, texts: Sequence[str | None], threshold: float | None
) -> list[Result] | None:
    """As `extractor.extract`, but None soon after `stop` is set."""
    stoppable = copy.copy(extractor)
    stoppable.runtime = _StoppableRuntime(extractor.runtime, stop)
    results: dict[str | None, Result] = {}
    try:
        # Splitting words takes seconds too, if a whole request is split before its first sentence is read.
        for group in filled(dict.fromkeys(texts), characters_of, extractor.runtime.characters_at_once):
            if stop.is_set():
                return None
            results.update(zip(group, stoppable.extract(group, threshold)))
    except _Stopped:
        return None
    return [results[text] for text in texts]
