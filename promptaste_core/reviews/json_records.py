"""JSON as lines, as an array, or as an array under some key, read in constant memory."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, Any

from promptaste.reviews.grid import SAMPLE, Sheet
from promptaste.reviews.nesting import MAX_DEPTH, flat, has_prose, has_text, is_list_name, nested_table, prose_fields
from promptaste.reviews.unpacking import Content
from promptaste.schemas.errors import PromptasteError

BLOCK = 1 << 20
MAX_RECORD = 64 << 20
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_TOKEN_START = re.compile(r"[^\s,]")
_ID = re.compile(r"^\d|\d.*\d|^[a-zA-Z]\d|^-")
_OPENING = re.compile(r'\s*(?:\[\s*)*\{\s*"[^"\n]*"\s*:|\s*\[\s*"[^"\n]*"\s*,\s*"')


def looks_like_json(content: Content) -> bool:
    with content.text() as file:
        return bool(_OPENING.match(file.read(1000)))


def read_json(content: Content, _wanted: Sequence[str]) -> Sheet:
    if _is_lines(content):
        return nested_table(lambda: map(_line_value, content.lines()))
    with content.text() as file:
        stream = _Stream(file, content.path)
        first = stream.small_object()
        # Objects one after another, as jq prints them, or a single review.
        whole = first is not None and (bool(stream.peek()) or has_text(first))
    key = None if whole else _key_of_reviews(content)

    def records() -> Iterator[Any]:
        with content.text() as file:
            stream = _Stream(file, content.path)
            yield from stream.values() if whole else (item for path, item in stream.items() if path == key)

    return nested_table(records)


def _line_value(line: str) -> Any:
    try:
        return _DECODER.decode(line)
    except (ValueError, RecursionError):
        return None if line.strip() else {}


def _is_lines(content: Content) -> bool:
    with content.text() as file:
        head = [line for line in file.read(BLOCK).split("\n", 20)[:20] if line.strip()]
    if not head or head[0].lstrip().startswith("["):
        return not head
    values = [_line_value(line) for line in head]
    if len(values) == 1 and isinstance(values[0], dict):
        return content.suffix != ".json" and not _holds_many(values[0])
    return isinstance(values[0], dict | str) or sum(isinstance(value, dict) for value in values) > 1


def _holds_many(record: dict[str, Any]) -> bool:
    """It lists reviews, or has columns by row number, as pandas writes them."""
    fields = flat(record).items()
    return any(name.endswith(".0") or (isinstance(value, list) and is_list_name(name)) for name, value in fields)


def _key_of_reviews(content: Content) -> str:
    """The dotted key of the one array that holds prose. That of an array at the top is empty."""
    samples: dict[str, list[Any]] = {}
    with content.text() as file:
        for key, item in _Stream(file, content.path).items():
            if not key:
                return key
            if len(samples.setdefault(key, [])) < SAMPLE:
                samples[key].append(item)
    keys = [key for key, items in samples.items() if any(map(has_prose, items))] or list(samples)
    keys = [key for key in keys if key.lower().endswith("reviews")] or list(filter(is_list_name, keys)) or keys
    fields = {field for key in keys for field in prose_fields(samples[key])}
    rivals = (key for key, items in samples.items() if any(f in fields or "review" in f for f in prose_fields(items)))
    if len(keys := list(dict.fromkeys([*keys, *rivals]))) != 1:
        found = f"several lists that could hold the reviews: {keys[:10]}" if keys else "no list of reviews"
        raise PromptasteError(f"{content.path} has {found}. Save them as one JSON array, with an object for each.")
    return keys[0]


class _Stream:
    """Steps through the outer brackets, and leaves each record to the standard decoder.

    Streaming parsers refuse the NaN and the raw line breaks that scrapers write.
    """

    def __init__(self, file: IO[str], source: object) -> None:
        self._file, self._source = file, source
        self._buffer, self._position, self._lines_before = "", 0, 0

    def peek(self) -> str:
        """The next character that is no space or comma, or nothing at the end."""
        while not (found := _TOKEN_START.search(self._buffer, self._position)):
            self._position = len(self._buffer)
            if not self._read_on():
                return ""
        self._position = found.start()
        return found[0]

    def small_object(self) -> dict[str, Any] | None:
        if self.peek() == "{":
            with suppress(ValueError, RecursionError):
                value, self._position = _DECODER.raw_decode(self._buffer, self._position)
                return dict(value)
        return None

    def values(self) -> Iterator[Any]:
        while self.peek():
            yield self._value()

    def items(self) -> Iterator[tuple[str, Any]]:
        """The items of every outermost array, or object of records by id, each with its dotted key."""
        while self.peek():
            yield from self._items("", 0)

    def _items(self, key: str, depth: int) -> Iterator[tuple[str, Any]]:
        if depth < MAX_DEPTH and self._skip("["):
            while not self._skip("]"):
                item = self._value()
                if type(item) is list and all(type(record) is dict for record in item):  # A page of records.
                    yield from ((key, record) for record in item)
                else:
                    yield key, item
        elif depth < MAX_DEPTH and self._skip("{"):
            by_id = False
            while not self._skip("}"):
                name = self._value()
                if not self._skip(":"):
                    raise self._broken(self._position)
                by_id = by_id or bool(_ID.search(str(name)))
                if by_id and self.peek() == "{":
                    yield key, self._value()
                else:
                    yield from self._items(f"{key}.{name}" if key else str(name), depth + 1)
        else:
            self.peek()
            self._value()

    def _skip(self, mark: str) -> bool:
        found = self.peek() == mark
        self._position += found
        return found

    def _value(self) -> Any:
        """The one that `peek` has found."""
        while True:
            # A number at the very end of the buffer may go on.
            if len(self._buffer) - self._position < 100:
                self._read_on()
            try:
                value, self._position = _DECODER.raw_decode(self._buffer, self._position)
                return value
            except (ValueError, RecursionError) as error:
                if len(self._buffer) > MAX_RECORD or not self._read_on():
                    raise self._broken(getattr(error, "pos", self._position)) from None

    def _read_on(self) -> bool:
        block = self._file.read(max(BLOCK, len(self._buffer) - self._position))
        if block:
            self._lines_before += self._buffer.count("\n", 0, self._position)
            self._buffer, self._position = self._buffer[self._position :] + block, 0
        return bool(block)

    def _broken(self, position: int) -> PromptasteError:
        line = self._lines_before + self._buffer.count("\n", 0, position) + 1
        return PromptasteError(f"{self._source}, line {line}: this is not JSON, or it is cut short.")
