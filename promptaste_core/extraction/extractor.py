"""Raw text to triplets and remarks. Every interface goes through this."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from promptaste import seeds
from promptaste.batches import filled
from promptaste.files import sha256
from promptaste.graph.decoding import Batch
from promptaste.graph.policy import find
from promptaste.graph.runtime import Runtime
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.model import ModelInfo, Policy
from promptaste.schemas.triplets import FindingRow, Result, Results
from promptaste.text.english import WORDS_FILE
from promptaste.text.identifying import is_foreign, segment
from promptaste.text.screening import screen
from promptaste.text.segmenting import windows_of

if TYPE_CHECKING:
    import pandas as pd

EXTRACTION_VERSION = 8
"""Raise it when the same model would give other results, so that remembered ones are not reused."""
MIN_THRESHOLD = 0.01
LEAST_CHARACTERS = 50
"""What a shorter text counts as, so that a batch of empty ones ends too."""


def check_threshold(threshold: float) -> float:
    if not MIN_THRESHOLD <= threshold <= 1:
        raise PromptasteError(f"The threshold must be from {MIN_THRESHOLD} to 1, not {threshold}.")
    return threshold


class Extractor:
    """A loaded model, as `promptaste.load` returns it. Threads can share one."""

    def __init__(self, runtime: Runtime, folder: Path, info: ModelInfo, threshold: float | None = None) -> None:
        self.runtime = runtime
        self.folder = folder
        self.info = info
        self.threshold = info.policy.threshold if threshold is None else check_threshold(threshold)

    @property
    def fingerprint(self) -> str:
        """Of everything that decides a text's result."""
        parts = self.info.files, self.info.policy.model_dump(), self.threshold, type(self.runtime).__name__
        return f"{self.info.id}-{EXTRACTION_VERSION}-{seeds.derive(*parts, sha256(WORDS_FILE)):x}"

    def extract(self, texts: Iterable[str | None], threshold: float | None = None) -> list[Result]:
        """One result per text, in order. None, NaN and pandas' NA count as empty texts."""
        return Results(self.stream(texts, threshold))

    def stream(self, texts: Iterable[str | None], threshold: float | None = None) -> Iterator[Result]:
        """As `extract`, but lazily, in constant memory."""
        threshold = self.threshold if threshold is None else check_threshold(threshold)
        reading = None
        # While the network reads a batch, the one before it is decoded and the one after it is split.
        strings = map(_as_text, [texts] if isinstance(texts, str) else texts)
        for batch in filled(strings, characters_of, self.runtime.characters_at_once):
            previous, reading = reading, _Reading(batch)
            if previous:
                previous.wait()
            reading.start(self.runtime)
            if previous:
                yield from previous.results(self.info.policy, threshold)
        if reading:
            reading.wait()
            yield from reading.results(self.info.policy, threshold)

    def frame(self, column: "pd.Series[str]", threshold: float | None = None) -> "pd.DataFrame":
        """A row per finding, indexed like `column`, so that it joins its table. A remark's aspect is empty."""
        import pandas as pd

        found = [(i, f.row()) for i, result in enumerate(self.stream(column, threshold)) for f in result.findings]
        index = column.index.take([i for i, _ in found])
        return pd.DataFrame([row for _, row in found], index=index, columns=list(FindingRow._fields))


class _Reading:
    """A batch of texts on its way to results. A text or a window that recurs in it is read once."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._results = {text: screen(text) for text in dict.fromkeys(texts)}
        readable = [text for text, result in self._results.items() if result is None]
        words, read, self._sentences = segment(readable)
        self._batch = Batch(readable, words, *windows_of(read))
        self._distinct: dict[tuple[str, ...], int] = {}
        windows = self._batch.windows.forms(words)
        self._places = [self._distinct.setdefault(forms, len(self._distinct)) for forms in windows]
        self._predictions: list[np.ndarray] = []

    def start(self, runtime: Runtime) -> None:
        self._running = runtime.start(list(self._distinct))

    def wait(self) -> None:
        self._predictions = list(self._running)

    def results(self, policy: Policy, threshold: float) -> list[Result]:
        found = find(self._batch, [self._predictions[i] for i in self._places], policy, threshold)
        self._predictions = []
        read = {
            text: Result.of(text, findings, english=not is_foreign(sentences), sentences=tuple(sentences))
            for text, findings, sentences in zip(self._batch.texts, found, self._sentences)
        }
        return [self._results[text] or read[text] for text in self._texts]


def characters_of(text: str | None) -> int:
    return max(len(text or ""), LEAST_CHARACTERS)


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    raise PromptasteError(f"Texts must be strings, but one is of type {type(value).__name__}.")
