"""A user's review export, whatever its format."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from promptaste.reviews.columns import text_columns
from promptaste.reviews.formats import MAX_BYTES, READERS, SAMPLE
from promptaste.schemas.errors import PromptasteError


class Review(NamedTuple):
    row: int
    """From 1, under the header."""
    values: dict[str, Any]
    texts: dict[str, str]
    """By text column."""
    fault: str | None


class ReviewFile:
    """Iterating reads the file again, a row at a time."""

    def __init__(self, path: Path, wanted: Sequence[str] = ()) -> None:
        if not path.is_file():
            raise PromptasteError(f"There is no file {path}.")
        if path.suffix.lower() not in READERS:
            raise PromptasteError(f"Cannot read {path}: its name must end in one of {', '.join(READERS)}.")
        if path.stat().st_size > MAX_BYTES:
            raise PromptasteError(f"{path} is over {MAX_BYTES >> 30} GB. Split it.")
        self.path = path
        self.columns, self._records = READERS[path.suffix.lower()](path, wanted)
        if not self.columns:
            raise PromptasteError(f"{path} is empty.")
        sample = [record.values for record in islice(self._records(), SAMPLE)]
        self.text_columns = text_columns(wanted, self.columns, sample, path)

    def __iter__(self) -> Iterator[Review]:
        for row, (values, fault) in enumerate(self._records(), start=1):
            cells = {column: values.get(column) for column in self.text_columns}
            if any(isinstance(cell, list | dict | bytes) for cell in cells.values()):
                fault = "the text column holds no text"
            texts = {} if fault else {column: "" if cell is None else str(cell) for column, cell in cells.items()}
            yield Review(row, values, texts, fault)

    @cached_property
    def row_count(self) -> int:
        return sum(1 for _ in self._records())
