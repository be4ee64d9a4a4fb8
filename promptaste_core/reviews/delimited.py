"""CSV and its kin, and plain text."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice

from promptaste.reviews.cells import is_value
from promptaste.reviews.grid import SAMPLE, Sheet, SourceRow, find_header, grid, names_text
from promptaste.reviews.names import is_question, is_usual
from promptaste.reviews.unpacking import MAX_BYTES, Content
from promptaste.schemas.errors import PromptasteError
from promptaste.spreadsheets import SEPARATORS

MOST_LINES = 100_000
"""Of one row. Past them, its opening quote is taken never to close."""


def _head(content: Content, separator: str, wanted: Sequence[str]) -> list[list[str]]:
    """The header and the first rows under it."""
    csv.field_size_limit(MAX_BYTES)
    lines = islice(content.lines(""), 5 * SAMPLE)
    rows = list(islice(filter(None, csv.reader(lines, delimiter=separator)), SAMPLE)) or [[]]
    return rows[find_header(rows, wanted) or 0 :]


def _regularity(rows: Sequence[Sequence[str]]) -> float:
    return sum(len(row) == len(rows[0]) for row in rows) / len(rows)


def read_separated(content: Content, wanted: Sequence[str]) -> Sheet:
    heads = {s: _head(content, s, wanted) for s in ("\t" + SEPARATORS if content.suffix == ".tsv" else SEPARATORS)}

    def fit(separator: str) -> tuple[bool, bool, float]:
        header, regular = heads[separator][0], _regularity(heads[separator])
        named = names_text(header, wanted)
        if not wanted and any(mark in cell for cell in header for mark in SEPARATORS):
            named = False  # Such a name is the whole header, split at the wrong mark.
        return named, len(header) > 1 and regular > 0.5, regular

    separator = max(heads, key=fit)
    width = len(heads[separator][0])
    # In a single column a blank line is an empty cell, unless every line has one after it.
    keep_blank = width == 1 and all(map(str.strip, islice(content.lines(), 2)))
    # A table that was opened as one column and saved again has each row in one cell.
    packed = (s for s in SEPARATORS if len(names := heads[separator][0][0].split(s)) > 1 and names_text(names, wanted))
    inner = next(packed, None) if width == 1 and not is_question(heads[separator][0][0]) else None

    def rows() -> Iterator[list[str]]:
        cells = _rows(content, separator, width)
        if inner:
            return (_lenient(row[0], inner) if len(row) == 1 else row for row in cells if row)
        return cells if keep_blank else filter(None, cells)

    return grid(rows, wanted, content.path)


def _rows(content: Content, separator: str, width: int) -> Iterator[list[str]]:
    """Read leniently, one stray quote swallows the rows after it. So a row's quotes are well formed, or are text."""
    source = content.lines("")
    taken: list[str] = []
    returned: list[str] = []

    def lines() -> Iterator[str]:
        while line := returned.pop() if returned else next(source, ""):
            taken.append(line)
            if len(taken) > MOST_LINES:
                raise csv.Error
            yield line

    def literal(line: str) -> list[str]:
        return line.rstrip("\r\n").split(separator)

    number = 1
    while True:
        try:
            for cells in csv.reader(lines(), delimiter=separator, strict=True):
                if len(taken) > 1 and _are_rows([literal(line) for line in taken if line.strip()], separator, width):
                    break
                yield cells
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error:
            pass
        first = taken[0]
        returned += reversed(taken[1:])
        following = next(filter(str.strip, _peek(returned, source)), None)
        whole = following is None or width in (len(literal(following)), len(_lenient(following, separator)))
        if whole and len(literal(first)) == width:
            yield literal(first)
        elif whole and first.count('"') % 2 == 0:
            yield _lenient(first, separator)
        else:
            raise PromptasteError(
                f"{content.path}, line {number}: a quoted cell does not end properly. "
                'Close it, and double each " inside it.'
            )
        number += 1
        taken.clear()


def _peek(returned: list[str], source: Iterator[str]) -> Iterator[str]:
    yield from reversed(returned)
    for line in source:
        returned.insert(0, line)
        yield line


def _lenient(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.rstrip("\r\n")], delimiter=separator))


def _are_rows(lines: Sequence[Sequence[str]], separator: str, width: int) -> bool:
    """Whether the lines between two quotes are rows of their own, and not the lines of one review."""
    if width == 1 or len(lines) == 1 or any(len(cells) != width for cells in lines):
        return False
    return separator == "\t" or any(all(is_value(cell.strip()) for cell in column) for column in zip(*lines))


def read_plain(content: Content, wanted: Sequence[str]) -> Sheet:
    """One review a line, unless it has a header: spreadsheets also save tables as .txt."""
    for separator in SEPARATORS:
        rows = _head(content, separator, wanted)
        header = rows[0]
        if len(header) > 1 and (separator == "\t" or (len(rows) > 1 and _regularity(rows) > 0.9)):
            names = sum(is_usual(cell.strip()) and "?" not in cell for cell in header)
            if names_text(header, wanted) or names > len(header) / 2:
                return read_separated(content, wanted)
    return Sheet(["text"], lambda: (SourceRow({"text": line.rstrip("\n")}) for line in content.lines()))
