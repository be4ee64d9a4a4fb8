"""A user's review export, whatever its format."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from promptaste.reviews.columns import cell_text, named, text_columns
from promptaste.reviews.formats import MAX_BYTES, READERS, SAMPLE
from promptaste.schemas.errors import PromptasteError


class Review(NamedTuple):
    row: int
    """From 1, under the header."""
    values: dict[str, Any]
    texts: dict[str, str]
    """By text column."""
    fault: str | None
    repeat: bool = False
    """It repeats an earlier review, by its id or in whole, and is not to be counted again."""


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
        self.id_column = named("(review)?(id|uuid|url)", self.columns)
        self.date_column = named("(review)?date|created(at)?", self.columns)
        self.rating_column = named("(review)?(rating|score|stars)", self.columns)
        self.other_prose: list[str] = []
        """Columns that hold prose and are not read."""

    def __iter__(self) -> Iterator[Review]:
        seen: set[int] = set()
        for row, (values, fault) in enumerate(self._records(), start=1):
            cells = {column: values.get(column) for column in self.text_columns}
            if any(isinstance(cell, list | dict | bytes) for cell in cells.values()):
                fault = "the text column holds no text"
            texts = {} if fault else {column: "" if cell is None else str(cell) for column, cell in cells.items()}
            identity = cell_text(values.get(self.id_column or ""))
            if not identity and sum(map(len, texts.values())) >= 100:
                identity = repr(values)
            yield Review(row, values, texts, fault, bool(identity) and hash(identity) in seen)
            seen.add(hash(identity))

    def distinct(self, column: str) -> set[str]:
        """The `cell_text` of each filled cell."""
        return {cell_text(record.values.get(column)) for record in self._records()} - {""}

    @cached_property
    def row_count(self) -> int:
        return sum(1 for _ in self._records())
