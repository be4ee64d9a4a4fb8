"""Raw text to triplets and remarks. Every interface goes through this."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from promptaste.extraction.screening import screen
from promptaste.graph.decoding import decode, odds_between
from promptaste.graph.runtime import Runtime
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.model import ModelInfo
from promptaste.schemas.triplets import TRIPLET_COLUMNS, Labelled, Result, Results
from promptaste.text.language import english_sentences
from promptaste.text.words import Word, windows

if TYPE_CHECKING:
    import pandas as pd

EXTRACTION_VERSION = 5
"""Raise it when the same model would give other results, so that remembered ones are not reused."""
MIN_THRESHOLD = 0.01
TEXTS_AT_ONCE = 256
WINDOWS_AT_ONCE = 2048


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
        self.threshold = info.threshold if threshold is None else check_threshold(threshold)
        self._complaint_odds = odds_between(info.complaint_threshold or info.threshold, info.threshold)

    def extract(self, texts: Iterable[str | None], threshold: float | None = None) -> list[Result]:
        """One result per text, in order. None, NaN and pandas' NA count as empty texts."""
        return Results(self.stream(texts, threshold))

    def stream(self, texts: Iterable[str | None], threshold: float | None = None) -> Iterator[Result]:
        """As `extract`, but lazily, in constant memory."""
        threshold = self.threshold if threshold is None else check_threshold(threshold)
        remaining = iter([texts] if isinstance(texts, str) else texts)
        while chunk := [_as_text(value) for value in islice(remaining, TEXTS_AT_ONCE)]:
            results = self._extract_distinct(list(dict.fromkeys(chunk)), threshold)
            yield from (results[text] for text in chunk)

    def frame(self, column: "pd.Series[str]", threshold: float | None = None) -> "pd.DataFrame":
        """A row per finding, indexed like `column`, so that it joins its table. A remark's aspect is empty."""
        import pandas as pd

        found = [(i, f.flat()) for i, result in enumerate(self.stream(column, threshold)) for f in result.findings]
        index = column.index.take([i for i, _ in found])
        return pd.DataFrame([row for _, row in found], index=index, columns=list(TRIPLET_COLUMNS))

    def _extract_distinct(self, texts: Sequence[str], threshold: float) -> dict[str, Result]:
        results = {text: result for text in texts if (result := screen(text))}
        english = {text: english_sentences(text) for text in texts if text not in results}
        results |= {text: Result(text=text, english=False) for text, row in english.items() if row is None}
        sentences = {text: row for text, row in english.items() if row is not None}
        pending = ((text, *window) for text, row in sentences.items() for s in row for window in windows(s))
        found: dict[str, list[Labelled]] = {text: [] for text in sentences}
        while batch := list(islice(pending, WINDOWS_AT_ONCE)):
            forms = [_forms(words) for _, words, _ in batch]
            distinct = list(dict.fromkeys(forms))
            predictions = dict(zip(distinct, self.runtime.predict(distinct)))
            for (text, words, owned), key in zip(batch, forms):
                found[text].append(decode(text, words, predictions[key], threshold, owned, self._complaint_odds))
        for text, parts in found.items():
            triplets = tuple(triplet for part in parts for triplet in part.triplets)
            remarks = tuple(remark for part in parts for remark in part.remarks)
            results[text] = Result(text=text, triplets=triplets, remarks=remarks)
        return results


def _forms(words: Sequence[Word]) -> tuple[str, ...]:
    return tuple(word.form for word in words)


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    raise PromptasteError(f"Texts must be strings, but one is of type {type(value).__name__}.")
