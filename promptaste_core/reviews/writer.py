"""Extraction results as JSON Lines, CSV or Parquet."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from promptaste.extraction.extractor import Extractor
from promptaste.files import atomic_path, check_output
from promptaste.reviews.reader import ReviewFile
from promptaste.reviews.run import Account, Row, extract_rows
from promptaste.schemas.triplets import TRIPLET_COLUMNS

SUFFIXES = (".jsonl", ".csv", ".parquet")
_LINE_KEYS = ("row", "status", "reason", "english", "triplets", "remarks")
_TABLE_COLUMNS = {"row": int, "text_column": str, **TRIPLET_COLUMNS, "english": bool}
_ASCII_JSON = json.JSONEncoder(default=str, allow_nan=False)
_READABLE_JSON = json.JSONEncoder(default=str, allow_nan=False, ensure_ascii=False)
_FORMULA = re.compile(r"(?![-+]?\d+(?:[.,]\d+)*\Z)(?:[\t\r]|\s*[-+=@\uff0b\uff0d\uff1d\uff20])")


def write_results(extractor: Extractor, file: ReviewFile, path: Path) -> Account:
    check_output(path, SUFFIXES, [file.path])
    account = Account()
    rows = extract_rows(extractor, file, account, mark_repeats=False)
    if path.suffix.lower() == ".jsonl":
        with atomic_path(path) as partial, partial.open("w", encoding="ascii") as out:
            out.writelines(json_lines(file, rows))
        return account
    columns = _TABLE_COLUMNS | dict.fromkeys(carried(file.fields, _TABLE_COLUMNS).values(), str)
    cells = (
        [
            row.review.row,
            column,
            *finding.flat(),
            result.english,
            *(_cell(row.review.record.get(c)) for c in file.fields),
        ]
        for row in rows
        for column, result in row.results.items()
        for finding in result.findings
    )
    if path.suffix.lower() == ".csv":
        write_csv(path, list(columns), cells)
    else:
        _write_parquet(path, columns, cells)
    return account


def json_lines(file: ReviewFile, rows: Iterable[Row]) -> Iterator[str]:
    names = carried(file.fields, _LINE_KEYS)
    for row in rows:
        triplets = [{"text_column": c, **t.model_dump()} for c, result in row.results.items() for t in result.triplets]
        remarks = [{"text_column": c, **r.model_dump()} for c, result in row.results.items() for r in result.remarks]
        ours = dict(zip(_LINE_KEYS, (row.review.row, row.status, row.reason, row.english, triplets, remarks)))
        yield _json({names[column]: value for column, value in row.review.record.items()} | ours, _ASCII_JSON) + "\n"


def _json(value: Any, encoder: json.JSONEncoder) -> str:
    try:
        return encoder.encode(value)
    except ValueError:  # JSON has no spelling for infinity or NaN, so they become null.
        return encoder.encode(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Excel opens it as UTF-8, and runs no cell as a formula."""
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        # Quotes keep a semicolon in a review from starting a new cell where that is the separator.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(defused, header))
        writer.writerows(map(defused, row) for row in rows)


def defused(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _write_parquet(path: Path, columns: dict[str, type], rows: Iterator[list[Any]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from promptaste.schemas.arrow import ROW_GROUP, SCALARS

    schema = pa.schema([(name, SCALARS[kind]) for name, kind in columns.items()])
    with atomic_path(path) as partial, pq.ParquetWriter(partial, schema) as writer:
        while group := list(islice(rows, ROW_GROUP)):
            # Half a surrogate pair becomes one question mark, so offsets still hold.
            arrays = [[c.encode(errors="replace") if isinstance(c, str) else c for c in cells] for cells in zip(*group)]
            writer.write_table(pa.table(arrays, schema=schema))


def carried(columns: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """The input's columns in the output. One that clashes with ours gets the prefix `input_`."""
    names = {}
    for column in columns:
        name = column
        while name in taken or (name != column and name in columns):
            name = f"input_{name}"
        names[column] = name
    return names


def _cell(value: Any) -> str | None:
    if value is None:
        return None
    return _json(value, _READABLE_JSON) if isinstance(value, list | dict) else str(value)
