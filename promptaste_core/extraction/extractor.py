"""Raw text to triplets and remarks. Every interface goes through this."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import TypeAdapter

from promptaste.extraction.screening import screen
from promptaste.graph.decoding import Batch, decode_batch
from promptaste.graph.leaning import Leaning
from promptaste.graph.runtime import BackgroundRuntime
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.model import ModelInfo
from promptaste.schemas.triplets import TRIPLET_COLUMNS, Result, Results
from promptaste.text.language import english_parts
from promptaste.text.table import windows_of

if TYPE_CHECKING:
    import pandas as pd

EXTRACTION_VERSION = 6
"""Raise it when the same model would give other results, so that remembered ones are not reused."""
MIN_THRESHOLD = 0.01
LEAST_CHARACTERS = 50
"""What a shorter text counts as, so that a batch of empty ones ends too."""
_RESULTS = TypeAdapter(list[Result])


def check_threshold(threshold: float) -> float:
    if not MIN_THRESHOLD <= threshold <= 1:
        raise PromptasteError(f"The threshold must be from {MIN_THRESHOLD} to 1, not {threshold}.")
    return threshold


class Extractor:
    """A loaded model, as `promptaste.load` returns it. Threads can share one."""

    def __init__(
        self, runtime: BackgroundRuntime, folder: Path, info: ModelInfo, threshold: float | None = None
    ) -> None:
        self.runtime = runtime
        self.folder = folder
        self.info = info
        self.threshold = info.threshold if threshold is None else check_threshold(threshold)
        self._leaning = Leaning()
        if info.complaint_threshold:
            self._leaning = Leaning.towards_complaints(info.complaint_threshold, info.threshold)

    def extract(self, texts: Iterable[str | None], threshold: float | None = None) -> list[Result]:
        """One result per text, in order. None, NaN and pandas' NA count as empty texts."""
        return Results(self.stream(texts, threshold))

    def stream(self, texts: Iterable[str | None], threshold: float | None = None) -> Iterator[Result]:
        """As `extract`, but lazily, in constant memory."""
        threshold = self.threshold if threshold is None else check_threshold(threshold)
        reading = None
        # While the network reads a batch, the one before it is decoded and the one after it is split.
        for batch in _batches([texts] if isinstance(texts, str) else texts, self.runtime.characters_at_once):
            previous, reading = reading, _Reading(batch)
            if previous:
                previous.wait()
            reading.start(self.runtime)
            if previous:
                yield from previous.results(threshold, self._leaning)
        if reading:
            reading.wait()
            yield from reading.results(threshold, self._leaning)

    def frame(self, column: "pd.Series[str]", threshold: float | None = None) -> "pd.DataFrame":
        """A row per finding, indexed like `column`, so that it joins its table. A remark's aspect is empty."""
        import pandas as pd

        found = [(i, f.flat()) for i, result in enumerate(self.stream(column, threshold)) for f in result.findings]
        index = column.index.take([i for i, _ in found])
        return pd.DataFrame([row for _, row in found], index=index, columns=list(TRIPLET_COLUMNS))


class _Reading:
    """A batch of texts on its way to results. A text or a window that recurs in it is read once."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._results = {text: screen(text) for text in dict.fromkeys(texts)}
        readable = [text for text, result in self._results.items() if result is None]
        words, sentences, self._foreign = english_parts(readable)
        self._batch = Batch(readable, words, *windows_of(sentences))
        self._distinct: dict[tuple[str, ...], int] = {}
        windows = self._batch.windows.forms(words)
        self._places = [self._distinct.setdefault(forms, len(self._distinct)) for forms in windows]
        self._predictions: list[np.ndarray] = []

    def start(self, runtime: BackgroundRuntime) -> None:
        self._running = runtime.start(list(self._distinct))

    def wait(self) -> None:
        self._predictions = list(self._running)

    def results(self, threshold: float, leaning: Leaning) -> list[Result]:
        found = decode_batch(self._batch, [self._predictions[i] for i in self._places], threshold, leaning)
        self._predictions = []
        rows = (
            {"text": text, "triplets": triplets, "remarks": remarks, "english": not foreign}
            for text, triplets, remarks, foreign in zip(self._batch.texts, *found, self._foreign.tolist())
        )
        read = dict(zip(self._batch.texts, _RESULTS.validate_python(rows)))
        return [self._results[text] or read[text] for text in self._texts]


def _batches(values: Iterable[object], characters: int) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in map(_as_text, values):
        batch.append(text)
        size += max(len(text), LEAST_CHARACTERS)
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    raise PromptasteError(f"Texts must be strings, but one is of type {type(value).__name__}.")
