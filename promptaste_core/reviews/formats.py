"""Each file format as columns and a stream of records."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from promptaste.files import encoding_of
from promptaste.reviews.columns import column_names, find_header, is_blank
from promptaste.schemas.errors import PromptasteError

MAX_BYTES = 1 << 30
SAMPLE = 200
SEPARATORS = ",;\t|"


class SourceRow(NamedTuple):
    values: dict[str, Any]
    fault: str | None = None


class Table(NamedTuple):
    columns: list[str]
    records: Callable[[], Iterator[SourceRow]]


def _lines(path: Path, encoding: str, newline: str | None = None) -> Iterator[str]:
    with path.open(encoding=encoding, newline=newline) as file:
        yield from file


def _grid(rows: Callable[[], Iterator[Sequence[Any]]], wanted: Sequence[str]) -> Table:
    """Rows of cells, with a header somewhere near the top."""
    sample = list(islice(rows(), SAMPLE))
    start, _ = find_header(sample, wanted)
    columns = column_names(sample[start]) if sample else []

    def records() -> Iterator[SourceRow]:
        for cells in islice(rows(), start + 1, None):
            values = dict.fromkeys(columns, "") | dict(zip(columns, cells))
            yield SourceRow(
                values, None if all(map(is_blank, cells[len(columns) :])) else "more cells than the header has"
            )

    return Table(columns, records)


def read_delimited(path: Path, wanted: Sequence[str]) -> Table:
    csv.field_size_limit(MAX_BYTES)
    encoding = encoding_of(path)
    head = list(islice(_lines(path, encoding, ""), 5 * SAMPLE))

    def fit(separator: str) -> tuple[bool, bool, float]:
        rows = [row for row in islice(csv.reader(head, delimiter=separator), SAMPLE) if row] or [[]]
        start, named = find_header(rows, wanted)
        regular = sum(len(row) == len(rows[start]) for row in rows[start:]) / len(rows[start:])
        return named, len(rows[start]) > 1 and regular > 0.5, regular

    separator = max("\t" + SEPARATORS if path.suffix.lower() == ".tsv" else SEPARATORS, key=fit)
    quoting = _quoting(path, encoding, separator)
    return _grid(lambda: csv.reader(_lines(path, encoding, ""), delimiter=separator, quoting=quoting), wanted)


def _quoting(path: Path, encoding: str, separator: str) -> Any:
    """Read leniently, one unclosed quote swallows the rows after it. So quotes are well formed, or they are text."""
    strict, line = csv.reader(_lines(path, encoding, ""), delimiter=separator, strict=True), 0
    try:
        for _ in strict:
            line = strict.line_num
    except csv.Error:
        widths = {text.count(separator) for text in _lines(path, encoding) if text.strip()}
        if len(widths) == 1:
            return csv.QUOTE_NONE
        raise PromptasteError(
            f'{path}, line {line + 1}: a quoted cell does not end properly. Close it, and double each " inside it.'
        ) from None
    return csv.QUOTE_MINIMAL


def read_plain(path: Path, wanted: Sequence[str]) -> Table:
    """One review a line. A spreadsheet's "Unicode text" also ends in .txt, and is told by its tabs."""
    encoding = encoding_of(path)
    head = [line.rstrip("\n").split("\t") for line in islice(_lines(path, encoding), SAMPLE)]
    start, named = find_header(head, wanted)
    if named and len(head[start]) > 1:
        return read_delimited(path, wanted)
    return Table(["text"], lambda: (SourceRow({"text": line.rstrip("\n")}) for line in _lines(path, encoding)))


def read_json_lines(path: Path, _wanted: Sequence[str]) -> Table:
    encoding = encoding_of(path)

    def records() -> Iterator[SourceRow]:
        for line in _lines(path, encoding):
            try:
                value = json.loads(line, strict=False, parse_constant=lambda _: None) if line.strip() else {}
            except (ValueError, RecursionError):
                value = None
            value = {"text": value} if isinstance(value, str) else value
            yield SourceRow(value) if isinstance(value, dict) else SourceRow({}, "not a JSON object")

    columns = list({key: None for record in records() for key in record.values})
    if not columns and any(record.fault for record in records()):
        raise PromptasteError(f"{path} is not JSON Lines: it needs one JSON object on each line.")
    return Table(columns, records)


def read_parquet(path: Path, _wanted: Sequence[str]) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def records() -> Iterator[SourceRow]:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(1024):
                # NaN is the one value that differs from itself, and JSON has no spelling for it.
                yield from (SourceRow({k: v if v == v else None for k, v in row.items()}) for row in batch.to_pylist())

    try:
        return Table(pq.read_schema(path).names, records)
    except pa.ArrowInvalid:
        raise PromptasteError(f"{path} is not a whole Parquet file.") from None


def read_workbook(path: Path, wanted: Sequence[str]) -> Table:
    from openpyxl import load_workbook

    def rows(sheet: str) -> Iterator[list[Any]]:
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            book[sheet].reset_dimensions()  # Some programs state a smaller sheet than they write.
            yield from _without_blank_tail([_shown(cell) for cell in row] for row in book[sheet].iter_rows())

    try:
        with ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise PromptasteError(f"{path} unpacks to over {MAX_BYTES >> 30} GB. Save it as CSV, or split it.")
        with closing(load_workbook(path, read_only=True)) as book:
            samples = {sheet.title: list(islice(rows(sheet.title), SAMPLE)) for sheet in book.worksheets}
    except (BadZipFile, KeyError, ValueError, SyntaxError):
        raise PromptasteError(f"{path} is not an xlsx workbook, or it has a password.") from None
    filled = [title for title, sample in samples.items() if sample]
    sheets = [title for title in filled if find_header(samples[title], wanted)[1]] or filled or list(samples)[:1]
    if len(sheets) > 1:
        raise PromptasteError(f"{path} has several sheets that could hold the reviews: {sheets}. Save one on its own.")
    return _grid(lambda: rows(sheets[0]), wanted)


def _shown(cell: Any) -> Any:
    """A cell as the spreadsheet shows it, where that matters: ids with leading zeros, and dates."""
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return value.isoformat() if isinstance(value, date) else "" if value is None else value


def _without_blank_tail(rows: Iterable[list[Any]]) -> Iterator[list[Any]]:
    blanks = 0
    for row in rows:
        if all(map(is_blank, row)):
            blanks += 1
        else:
            yield from ([] for _ in range(blanks))
            blanks = 0
            yield row


READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_plain,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".parquet": read_parquet,
    ".xlsx": read_workbook,
}
