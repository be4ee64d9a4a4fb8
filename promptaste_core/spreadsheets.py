"""CSV files in which users' text stays text."""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from promptaste.files import atomic_path

SEPARATORS = ",;\t|"
_FORMULA = re.compile(r"(?![-+]?\d+(?:[.,]\d+)*\Z)(?:[\t\r]|\s*[-+=@\uff0b\uff0d\uff1d\uff20])")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Excel opens it as UTF-8, and runs no cell as a formula."""
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        # Quotes keep a semicolon in a review from starting a new cell where that is the separator.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(defused, header))
        writer.writerows(map(defused, row) for row in rows)


def defused(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def carried(columns: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """The input's columns in the output. One that clashes with ours gets the prefix `input_`."""
    names = {}
    for column in columns:
        name = column
        while name in taken or (name != column and name in columns):
            name = f"input_{name}"
        names[column] = name
    return names
