"""A user's table of reviews, whatever its source."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from promptaste.reviews.cells import cell_text, unprinted
from promptaste.reviews.columns import Column, quoted, resolve
from promptaste.reviews.formats import read_file, read_frame
from promptaste.reviews.grid import SAMPLE
from promptaste.reviews.names import means_text
from promptaste.reviews.repeats import Repeats, find_id_column
from promptaste.reviews.roles import ranked, text_columns
from promptaste.schemas.errors import PromptasteError
from promptaste.text.boilerplate import Boilerplate

if TYPE_CHECKING:
    import pandas as pd

HEAD_ROWS = 1000
MAX_COLUMNS = 20_000


class Review(NamedTuple):
    row: int
    """From 1, under the header."""
    values: dict[str, Any]
    """By column. A nested field has a dotted name."""
    texts: dict[str, str]
    """By text column, with spaces for the words that are not the customer's."""
    fault: str | None
    repeat: bool = False
    """It repeats an earlier review, with its id or in whole, and is not to be counted again."""
    nested: dict[str, Any] | None = None

    @property
    def record(self) -> dict[str, Any]:
        """As the file has it, with nested objects whole."""
        return self.nested or self.values


class Survey:
    """A table's columns, from one pass through it."""

    def __init__(self, source: "Path | pd.DataFrame", wanted: Sequence[str] = ()) -> None:
        self.paths = [source] if isinstance(source, Path) else []
        self.source = source if isinstance(source, Path) else "the DataFrame"
        """What messages call it."""
        self._table = read_file(source, wanted) if isinstance(source, Path) else read_frame(source)
        self.row_count = 0
        self.fields = dict.fromkeys(self._table.columns)
        """The columns as the file has them, with nested objects whole."""
        self._head, self.sampled = self._survey()
        self.columns = [column.name for column in self.sampled]
        if not self.columns:
            problem = "has no JSON object for each review" if self.row_count else "is empty"
            raise PromptasteError(f"{source} {problem}.")

    def _survey(self) -> tuple[list[dict[str, Any]], list[Column]]:
        """The first rows, and each column's first filled cells, however far down they are."""
        head = []
        cells: dict[str, list[str]] = {name: [] for name in self._table.columns}
        full: set[str] = set()
        for values, _, nested in self._table.records():
            self.row_count += 1
            if self.row_count <= HEAD_ROWS:
                head.append(values)
            if values.keys() <= full and not nested:
                continue
            if not values.keys() <= cells.keys() or not (nested or values).keys() <= self.fields.keys():
                self.fields |= dict.fromkeys(nested or values)
                cells |= {name: [] for name in values if name not in cells}
                if len(cells) > MAX_COLUMNS:
                    raise PromptasteError(f"{self.source} has over {MAX_COLUMNS:,} columns.")
            for name in values.keys() - full:
                value = values[name]
                if value not in (None, "", []) and (text := _sampled(name, value)):
                    cells[name].append(text)
                    if len(cells[name]) == SAMPLE:
                        full.add(name)
        return head, [Column(name, self._table.labels.get(name, name), cells[name]) for name in cells]


class ReviewTable(Survey):
    """A file or a data frame, with the role of each column. Iterating reads it again, a row at a time."""

    def __init__(self, source: "Path | pd.DataFrame", wanted: Sequence[str] = ()) -> None:
        super().__init__(source, wanted)
        asked = list(dict.fromkeys(resolve(name, self.columns, self.source) for name in wanted))
        self.text_columns = asked or text_columns(self.sampled, self._head, self.source)
        self.id_column = find_id_column(self.sampled, self.text_columns, self._head)
        self._boilerplate = {c.name: Boilerplate(c.cells) for c in self.sampled if c.name in self.text_columns}

    @cached_property
    def date_column(self) -> str | None:
        return next((column.name for column in ranked(self._others(), "date")), None)

    @cached_property
    def rating_column(self) -> str | None:
        return next((column.name for column in ranked(self._others(), "rating")), None)

    @cached_property
    def other_prose(self) -> list[str]:
        """Columns that hold prose and are not read."""
        return [column.name for column in self._others() if column.prose and column.name != self.date_column]

    def _others(self) -> list[Column]:
        return [column for column in self.sampled if column.name not in self.text_columns]

    def describe(self) -> str:
        """The text columns that were taken, and those that might have been."""
        taken = f"Text is read from {quoted(self.text_columns)}."
        if phrases := [phrase for boilerplate in self._boilerplate.values() for phrase in boilerplate.phrases]:
            taken += f" Taken for a template's words, and not read: {quoted(phrases[:3])}."
        if not self.other_prose:
            return taken
        return f"{taken} Other prose, not read: {quoted(self.other_prose)}. To choose, use --text-column."

    def __iter__(self) -> Iterator[Review]:
        return self.reviews(mark_repeats=True)

    def reviews(self, mark_repeats: bool) -> Iterator[Review]:
        """Marking repeats takes memory for each row."""
        authors = [column.name for column in ranked(self._others(), "author")]
        repeats = Repeats(self.id_column, authors, self.date_column if mark_repeats else None)
        for row, (values, fault, nested) in enumerate(self._table.records(), start=1):
            texts = {}
            for column in self.text_columns:
                text = _text(values.get(column))
                if text is None:
                    fault = "the text column holds no text"
                else:
                    texts[column] = self._boilerplate[column].blanked(text)
            if fault:
                yield Review(row, values, {}, fault, False, nested)
            else:
                repeat = mark_repeats and repeats.is_repeat(values, texts)
                yield Review(row, values, _said_once(texts) if len(texts) > 1 else texts, None, repeat, nested)

    def distinct(self, column: str) -> set[str]:
        """The `cell_text` of each filled cell."""
        return {cell_text(record.values.get(column)) for record in self._table.records()} - {""}


def _text(value: object) -> str | None:
    """A list of texts is read as their lines."""
    if isinstance(value, str):
        return unprinted(value)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if isinstance(value, list | dict | bytes):
        return None
    return "" if value is None else str(value)


def _sampled(column: str, value: object) -> str:
    if isinstance(value, list) and means_text(column):
        value = _text(value) or value
    return unprinted(cell_text(value))


def _said_once(texts: dict[str, str]) -> dict[str, str]:
    """Sites fill a missing title with the review's first words, and a translation with the English original."""
    kept = dict(texts)
    for column, text in reversed(texts.items()):
        start = text.rstrip(".\u2026 ") if text.endswith(("...", "\u2026")) else None
        others = (other for name, other in kept.items() if name != column)
        if " " in text and any(other == text or (start and other.startswith(start)) for other in others):
            kept[column] = ""
    return kept
