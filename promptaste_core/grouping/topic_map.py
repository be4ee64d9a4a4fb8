"""The topic map: a CSV file that each report extends, and that users edit in between."""

import csv
import io
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from promptaste.files import read_text, write_text
from promptaste.grouping.topics import normal_form
from promptaste.schemas.errors import PromptasteError
from promptaste.spreadsheets import SEPARATORS, defused

COLUMNS = ("aspect", "topic", "mentions")


class TopicMap:
    """Every row and cell stays as it was typed, in its place. A report changes only the counts, and adds rows."""

    def __init__(self, path: Path) -> None:
        self._rows, self._header = _read(path)
        if "mentions" not in self._names():
            after = self._names().index("topic") + 1
            for row in self._rows[self._header :]:
                row.insert(after, "mentions" if row is self._rows[self._header] else "")
        self.topics: dict[str, str] = {}
        """By aspect. An empty topic leaves the aspect out of the report."""
        for row in self._rows[self._header + 1 :]:
            aspect, topic = normal_form(self._cell(row, "aspect")), self._cell(row, "topic")
            if aspect and self.topics.setdefault(aspect, topic) != topic:
                raise PromptasteError(f"{path}: the row of {aspect!r} has a twin with another topic.")

    def _names(self) -> list[str]:
        return _names(self._rows[self._header])

    def _cell(self, row: list[str], column: str) -> str:
        return row[self._names().index(column)].strip().removeprefix("'")

    def save(self, topics: Mapping[str, str], counts: Counter[str], path: Path) -> None:
        names, out = self._names(), io.StringIO()
        writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(self._rows[: self._header + 1])
        for row in self._rows[self._header + 1 :]:
            cells: list[object] = list(row)
            aspect, count = normal_form(self._cell(row, "aspect")), self._cell(row, "mentions")
            if aspect and (count.isdigit() or not count):
                cells[names.index("mentions")] = counts[aspect]
            writer.writerow(cells)
        sizes: Counter[str] = Counter()
        for aspect, topic in topics.items():
            sizes[topic] += counts[aspect]
        new = [aspect for aspect in counts if normal_form(aspect.removeprefix("'")) not in self.topics]
        for aspect in sorted(new, key=lambda a: (-sizes[topics[a]], topics[a], -counts[a], a)):
            values = dict(zip(COLUMNS, (aspect, topics[aspect], counts[aspect])))
            writer.writerow(defused(values.pop(name, "")) for name in names)
        write_text(path, "\ufeff" + out.getvalue())


def _names(row: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in row]


def _read(path: Path) -> tuple[list[list[str]], int]:
    """Its rows, none shorter than the header, and the header's position under any title."""
    text = read_text(path) if path.exists() else ""
    if not text.strip():
        return [list(COLUMNS)], 0
    fault = "it needs a header row with the columns aspect and topic"
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        rows: list[list[str]] = []
        header = None
        try:
            for row in reader:
                if header is None and {"aspect", "topic"} <= set(_names(row)):
                    header = len(rows)
                rows.append(row)
        except csv.Error as error:
            if header is not None:
                fault = f"line {reader.line_num}: {error}"
            continue
        if header is not None:
            return [row + [""] * (len(rows[header]) - len(row)) for row in rows], header
    raise PromptasteError(f"Cannot read the topic map {path}: {fault}.")
