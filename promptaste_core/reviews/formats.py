"""Each file format as columns and a stream of records."""

import codecs
import io
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile, ZipFile

from promptaste.reviews.cells import cell_text, is_blank, is_prose, judges
from promptaste.reviews.delimited import read_plain, read_separated
from promptaste.reviews.grid import SAMPLE, Sheet, find_header, grid, names_text
from promptaste.reviews.json_records import looks_like_json, read_json
from promptaste.reviews.nesting import nested_table
from promptaste.reviews.unpacking import SMALL, Content
from promptaste.schemas.errors import PromptasteError

if TYPE_CHECKING:
    import pandas as pd

LARGEST_ROWS = 200_000
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_MARKUP = re.compile(r"\s*(?:<(?:\?xml|!doctype|html|head|meta|table|style)\b|MIME-Version)", re.IGNORECASE)


def read_file(path: Path, wanted: Sequence[str]) -> Sheet:
    """By its name, unless it plainly holds something else: exports are often misnamed."""
    if not path.is_file():
        raise PromptasteError(f"There is no file {path}.")
    content = Content(path)
    reader = READERS.get(content.suffix or (".csv" if content.packed else ""))
    if reader is None:
        raise PromptasteError(
            f"Cannot read {path}: its name must end in one of {', '.join(READERS)}, which may be in a .gz or a .zip."
        )
    with content.bytes() as file:
        start = file.read(4)
    if start == _OLD_WORKBOOK:
        raise PromptasteError(f"{path} is an Excel 97-2003 workbook, or has a password. Save it as .xlsx or .csv.")
    if start == b"PK\x03\x04" or reader is read_workbook:
        return read_workbook(content, wanted)
    if b"\0" in start and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise PromptasteError(f"{path} is no text, or is UTF-16 with no byte-order mark. Save it as UTF-8.")
    if reader in (read_separated, read_plain) and looks_like_json(content):
        return read_json(content, wanted)
    if reader is read_separated and _MARKUP.match(next(filter(str.strip, content.lines()), "")):
        raise PromptasteError(f"{path} is HTML or XML. Open it in a spreadsheet, and save it as .xlsx or .csv.")
    return reader(content, wanted)


def read_frame(frame: "pd.DataFrame") -> Sheet:
    if frame.empty or not frame.columns.map(str).is_unique:
        raise PromptasteError("The DataFrame must have rows, and a different name for each column.")
    names, cells = list(map(str, frame.columns)), frame.astype(object).where(frame.notna(), None)
    return nested_table(lambda: (dict(zip(names, map(_plain, row))) for row in cells.itertuples(index=False)))


def _plain(cell: object) -> object:
    """A gap makes floats of a column of whole numbers, and branch 7 must not become 7.0."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell if isinstance(cell, str | int | float | list | dict | None) else str(cell)


def _seekable(content: Content) -> io.BytesIO | Path:
    if not content.packed:
        return content.path
    with content.bytes() as file:
        return io.BytesIO(file.read())


def read_parquet(content: Content, _wanted: Sequence[str]) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    source = _seekable(content)

    def records() -> Iterator[dict[str, Any]]:
        try:
            with pq.ParquetFile(source) as file:
                stored = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
                content.check_size(stored)
                size = rows = 0
                # Many rows can share one stored text, and each gets a copy. In a well packed file it may be vast.
                for batch in file.iter_batches(1 if stored > max(20 * content.path.stat().st_size, 1 << 20) else 32):
                    size, rows = size + batch.nbytes, rows + batch.num_rows
                    content.check_size(size)
                    if size > max(SMALL, rows * LARGEST_ROWS):
                        raise PromptasteError(f"{content.path} has rows of over {LARGEST_ROWS:,} bytes on average.")
                    # NaN is the one value that differs from itself, and pandas writes it for an empty cell.
                    yield from ({k: v if v == v else None for k, v in row.items()} for row in batch.to_pylist())
        except (pa.ArrowException, OSError):
            raise PromptasteError(f"{content.path} is not a whole Parquet file.") from None

    if next(records(), None) is None:
        return Sheet(pq.read_schema(source).names, lambda: iter(()))
    return nested_table(records)


def read_workbook(content: Content, wanted: Sequence[str]) -> Sheet:
    from openpyxl import load_workbook

    source = _seekable(content)
    data = source.read_bytes() if isinstance(source, Path) else source.getvalue()  # openpyxl refuses other suffixes.

    def rows(sheet: str) -> Iterator[list[Any]]:
        with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
            book[sheet].reset_dimensions()  # Some programs state a smaller sheet than they write.
            yield from _without_blank_tail(_cells(book[sheet], content.path))

    try:
        with ZipFile(source) as archive:
            content.check_size(sum(entry.file_size for entry in archive.infolist()))
        with closing(load_workbook(io.BytesIO(data), read_only=True)) as book:
            visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
        samples = {title: list(islice(rows(title), SAMPLE)) for title in visible}
    except (BadZipFile, KeyError, ValueError, SyntaxError, OSError):
        raise PromptasteError(f"{content.path} is not an xlsx workbook, or it has a password.") from None
    sheet = _sheet_of_reviews({title: sample for title, sample in samples.items() if sample}, wanted, content.path)
    return grid(lambda: rows(sheet), wanted, content.path)


def _sheet_of_reviews(samples: dict[str, list[list[Any]]], wanted: Sequence[str], source: Path) -> str:
    def fit(sample: list[list[Any]]) -> tuple[bool, bool]:
        start = find_header(sample, wanted) or 0
        named = names_text(sample[start], wanted)
        prose = any(is_prose(cell_text(cell)) for cells in sample[start + 1 :] for cell in cells)
        return (named, prose) if wanted else (prose, named)

    fits = {title: fit(sample) for title, sample in samples.items()}
    sheets = [title for title in fits if fits[title] == max(fits.values())]
    if not sheets:
        raise PromptasteError(f"{source} is empty, but for any hidden sheets.")
    sheets += [title for title in samples if title not in sheets and _is_like(samples[title], samples[sheets[0]])]
    if len(sheets) > 1:
        raise PromptasteError(
            f"{source} has several sheets that could hold the reviews: {sheets}. Save one on its own."
        )
    return sheets[0]


def _is_like(sample: list[list[Any]], reviews: list[list[Any]]) -> bool:
    """It may go on with the reviews, under another header or none: it has prose, and is as wide or mostly judges."""
    prose = [texts for cells in sample if (texts := [text for cell in cells if is_prose(text := cell_text(cell))])]
    as_wide = max(map(len, sample)) == max(map(len, reviews))
    judging = sum(any(map(judges, texts)) for texts in prose)
    return 2 * len(prose) >= len(sample) and (as_wide or judging > max(len(prose) / 3, 1)) and judging > 0


def _cells(sheet: Any, source: Path) -> Iterator[list[Any]]:
    read = 0
    try:
        for row in sheet.iter_rows():
            yield [_shown(cell) for cell in row]
            read += 1
    except (ValueError, LookupError, SyntaxError, ArithmeticError, BadZipFile, zlib.error):
        raise PromptasteError(
            f"{source}, sheet {sheet.title!r}: row {read + 1} or the next filled one is damaged. "
            "Open it in a spreadsheet, and save it again."
        ) from None


def _shown(cell: Any) -> Any:
    """A cell as the spreadsheet shows it, where that matters: ids with leading zeros, dates and line breaks."""
    value = cell.value
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        return unescape(value)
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
    ".csv": read_separated,
    ".tsv": read_separated,
    ".txt": read_plain,
    ".json": read_json,
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".parquet": read_parquet,
    ".xlsx": read_workbook,
    ".xls": read_separated,
}
