"""Extraction results as JSON Lines, CSV or Parquet."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from promptaste.extraction.extractor import Extractor
from promptaste.files import atomic_path, check_output
from promptaste.reviews.reader import ReviewTable
from promptaste.running.rows import Account, ReviewResult, extract_rows
from promptaste.schemas.triplets import FindingRow
from promptaste.spreadsheets import carried, write_csv

SUFFIXES = (".jsonl", ".csv", ".parquet")
_LINE_KEYS = ("row", "status", "reason", "english", "triplets", "remarks")
_TABLE_COLUMNS = {"row": int, "text_column": str, **FindingRow.__annotations__, "english": bool}
_ASCII_JSON = json.JSONEncoder(default=str, allow_nan=False)
_READABLE_JSON = json.JSONEncoder(default=str, allow_nan=False, ensure_ascii=False)


def write_results(extractor: Extractor, file: ReviewTable, path: Path) -> Account:
    check_output(path, SUFFIXES, file.paths)
    account = Account()
    rows = extract_rows(extractor, file, account, mark_repeats=False)
    if path.suffix.lower() == ".jsonl":
        with atomic_path(path) as partial, partial.open("w", encoding="ascii") as out:
            out.writelines(json_lines(file, rows))
        return account
    columns = _TABLE_COLUMNS | dict.fromkeys(carried(file.fields, _TABLE_COLUMNS).values(), str)
    cells = (
        [row.review.row, column, *f.row(), result.english, *(_cell(row.review.record.get(c)) for c in file.fields)]
        for row in rows
        for column, result in row.results.items()
        for f in result.findings
    )
    if path.suffix.lower() == ".csv":
        write_csv(path, list(columns), cells)
    else:
        _write_parquet(path, columns, cells)
    return account


def json_lines(file: ReviewTable, rows: Iterable[ReviewResult]) -> Iterator[str]:
    names = carried(file.fields, _LINE_KEYS)
    for row in rows:
        found = [{"text_column": c, **f.model_dump()} for c, result in row.results.items() for f in result.findings]
        triplets, remarks = [f for f in found if "aspect" in f], [f for f in found if "aspect" not in f]
        ours = dict(zip(_LINE_KEYS, (row.review.row, row.status, row.reason, row.english, triplets, remarks)))
        yield _json({names[column]: value for column, value in row.review.record.items()} | ours, _ASCII_JSON) + "\n"


def _json(value: Any, encoder: json.JSONEncoder) -> str:
    try:
        return encoder.encode(value)
    except ValueError:  # JSON has no spelling for infinity or NaN, so they become null.
        return encoder.encode(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None))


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


def _cell(value: Any) -> str | None:
    if value is None:
        return None
    return _json(value, _READABLE_JSON) if isinstance(value, list | dict) else str(value)
