"""Rows of cells as a table: the header, under any title and above any further header rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

from promptaste.reviews.cells import (
    SENTENCE_WORDS,
    cell_text,
    is_blank,
    is_choice,
    is_prose,
    is_value,
    judges,
    words_in,
)
from promptaste.reviews.names import is_usual, means_text, plain
from promptaste.reviews.vocabulary import WORDS
from promptaste.schemas.errors import PromptasteError

SAMPLE = 200
TITLE_ROWS = 30
Cells = Sequence[Any]


class SourceRow(NamedTuple):
    values: dict[str, Any]
    """By column. A nested field has a dotted name."""
    fault: str | None = None
    nested: dict[str, Any] | None = None
    """The record as the file has it, where that is not `values`."""


class Sheet(NamedTuple):
    columns: list[str]
    """Those that a header states. Records may bring more."""
    records: Callable[[], Iterator[SourceRow]]
    labels: Mapping[str, str] = {}
    """What a second header row calls each column."""


class _Look:
    """What one of the first rows looks like."""

    def __init__(self, cells: Cells, wanted: Sequence[str]) -> None:
        self.texts = [cell_text(cell) for cell in cells]
        filled = [text for text in self.texts if text]
        self.filled = len(filled)
        self.asked_for = not {plain(name) for name in wanted}.isdisjoint(map(plain, filled))
        others = [text for text in filled if not _is_name(text)]
        if len(filled) > 1 and filled == [str(position) for position in range(len(filled))]:
            others = []  # That is what pandas calls columns with no name.
        self.names = len(filled) - len(others)
        self.values = sum(map(is_value, others))
        self.statements = sum(map(_is_statement, others))
        self.is_data = self.values + self.statements > self.names and bool(self.values or not self.names)


def _is_name(text: str) -> bool:
    """Words such as "Good" name a column less often than they fill a cell."""
    if re.fullmatch(r"(?:[^\W_]+_){2,}[^\W\d_]+_[^\W\d_]+", text):  # A sentence with underscores for spaces.
        return True
    return is_usual(text) and not (words_in(text) and is_choice(text))


def _is_statement(text: str) -> bool:
    return is_prose(text) and (judges(text) or text.endswith((".", "!")) or len(words_in(text)) > SENTENCE_WORDS)


def names_text(header: Cells, wanted: Sequence[str]) -> bool:
    if wanted:
        return _Look(header, wanted).asked_for
    return any(means_text(text) and _is_name(text) for text in map(cell_text, header))


def find_header(sample: Sequence[Cells], wanted: Sequence[str]) -> int | None:
    """The header's position. It is never at or below the first review."""
    rows = [_Look(cells, wanted) for cells in sample[:TITLE_ROWS]]
    counts = Counter(filter(None, (sum(not is_blank(cell) for cell in cells) for cells in sample)))
    usual = max(counts, key=lambda count: (counts[count], count), default=0)
    best: _Look | None = None
    for position, row in enumerate(rows):
        if _is_import(row.texts):
            break
        if _is_title(row, usual):
            continue
        if row.asked_for and (best is None or not (best.asked_for or row.is_data)):
            best = row
        elif row.is_data or (best and row.statements and row.filled <= best.filled):
            is_review = row.statements and row.filled >= min(usual, best.filled if best else usual)
            if is_review and not _plainer_header(best, rows[position:]):
                break
        elif best is None or _displaces(row, best, rows[position - 1]):
            best = row
    return rows.index(best) if best else None


def _is_title(row: _Look, usual: int) -> bool:
    """One cell at the left, unlike a header that leaves the cell above an index empty."""
    return not row.filled or (row.filled == 1 and bool(row.texts[0]) and usual > 1 and not _is_only_name(row))


def _plainer_header(best: _Look | None, rows: Sequence[_Look]) -> bool:
    """The rows so far were notes on the export ("Filter, all that have a comment") if a row of names heads the data."""
    names = best.names if best else 0
    return any(row.names == row.filled > max(names, 1) and below.is_data for row, below in pairwise(rows))


def _is_only_name(row: _Look) -> bool:
    """The header of one column, over reviews whose commas are not quoted."""
    return len(row.texts) == 1 and len(row.texts[0].split()) == 1 and (row.asked_for or names_text(row.texts, ()))


def _displaces(row: _Look, best: _Look, above: _Look) -> bool:
    if (best.asked_for and not row.asked_for) or (above is best and _continues(best.texts, row)):
        return False
    if row.filled > best.filled:
        return row.names >= best.names
    return row.names > best.names and (row.names > 1 or not above.filled)


def _continues(header: Sequence[str], row: _Look) -> bool:
    """Survey tools write a second header row, and Qualtrics a third."""
    if _is_import(row.texts) or "Open-Ended Response" in row.texts:
        return True
    if row.values or not row.filled or not header:
        return False
    if not row.texts[0] and header[0] and not WORDS.survey_labels.isdisjoint(map(plain, row.texts)):
        return True
    if row.names == row.filled and any(re.match(r"Q\d", name) and "?" in text for name, text in zip(header, row.texts)):
        return True
    return sum(bool(text) and plain(text) == plain(name) for name, text in zip(header, row.texts)) > 1


def _labels_values(row: _Look, below: Sequence[Cells]) -> bool:
    """It has names above columns that otherwise hold only numbers and dates."""
    if row.values or not row.names or not below:
        return False
    columns = zip(row.texts, *([cell_text(cell) for cell in cells] for cells in below))
    return any(is_usual(text) and all(map(is_value, cells)) for text, *cells in columns)


def _column_names(header: Sequence[str], second: Sequence[str]) -> list[str]:
    """Every column gets a name of its own, so that none is lost. A question spans the empty cells after it."""
    names: dict[str, None] = {}
    question = ""
    for position, name in enumerate(header, start=1):
        question = name or question
        if not name:
            part = second[position - 1] if position <= len(second) else ""
            name = f"{question} - {part}" if question and part else f"column {position}"
        while name in names:
            name += f" ({position})"
        names[name] = None
    return list(names)


def grid(rows: Callable[[], Iterator[Cells]], wanted: Sequence[str], source: object) -> Sheet:
    sample = list(islice(rows(), SAMPLE))
    if all(is_blank(cell) for cells in sample for cell in cells):
        raise PromptasteError(f"{source} is empty.")
    start = find_header(sample, wanted)
    if start is None:
        raise PromptasteError(f"{source} seems to have no header row. Add one that names the columns.")
    header, end = [cell_text(cell) for cell in sample[start]], start + 1
    while end < min(start + 3, len(sample)):
        row, below = _Look(sample[end], ()), [cells for cells in sample[end + 1 : end + 12] if not _is_import(cells)]
        if not _continues(header, row) and not _labels_values(row, below):
            break
        end += 1
    second = [cell_text(cell) for cell in sample[start + 1]] if end > start + 1 else []
    header += [""] * (len(second) - len(header))
    columns = _column_names(header, second)
    labels = {c: text for c, text in zip(columns, second) if text and plain(text) not in WORDS.survey_labels}
    top = [[cell_text(cell) for cell in cells] for cells in sample[:end]]
    return Sheet(columns, lambda: _records(islice(rows(), end, None), columns, header, top), labels)


def _is_import(cells: Cells) -> bool:
    return any(cell_text(cell).startswith('{"ImportId"') for cell in cells)


def _records(
    rows: Iterator[Cells], columns: list[str], header: list[str], top: Sequence[list[str]]
) -> Iterator[SourceRow]:
    """Exports that were joined repeat their `top` rows, and may have their columns in another order."""
    top_cells = {text for texts in top for text in texts if text}
    order, width = columns, len(columns)
    for cells in rows:
        if not top_cells.isdisjoint(cells):
            texts = [cell_text(cell).lstrip("\ufeff").strip('"') for cell in cells]
            if sorted(texts) == sorted(header):
                order = columns if texts == header else _column_names(texts, ())
                continue
            if texts in top:
                continue
        if len(cells) == width and order is columns:
            yield SourceRow(dict(zip(columns, cells)))
        else:
            values = dict.fromkeys(columns, "") | dict(zip(order, cells))
            yield SourceRow(values, None if all(map(is_blank, cells[width:])) else "more cells than the header has")
