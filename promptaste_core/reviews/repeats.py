"""Telling a row that repeats an earlier review from another customer who wrote the same."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from promptaste.reviews.cells import cell_text
from promptaste.reviews.columns import Column
from promptaste.reviews.roles import ranked
from promptaste.reviews.vocabulary import ENOUGH, PATTERNS
from promptaste.text.screening import MAX_CHARACTERS

DISTINCTIVE_LENGTH = 100
"""In characters. Two customers do not write so much alike."""
_TIME_OF_DAY = re.compile(r"(?<![\d:+-])(?!0?0:00)\d\d?:\d\d|^\d{10}")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+|n/?a|nan|null|none|undefined|\W+", re.IGNORECASE)
"""What a spreadsheet makes of a long number, and what scripts write for no value."""


def find_id_column(
    columns: Iterable[Column], text_columns: Sequence[str], head: Sequence[dict[str, Any]]
) -> str | None:
    for column in ranked(columns, "id"):
        pairs = {(key, repr([row.get(c) for c in text_columns])) for row in head if (key := _id(row.get(column.name)))}
        ids = {key for key, _ in pairs}
        # Under one id a review may come again, edited or translated, but not many different ones.
        if ids and len(pairs) <= len(ids) * (3 if column.score("id") > ENOUGH else 1.5):
            return column.name
    return None


def _id(value: object) -> str:
    text = cell_text(value)
    return "" if _ROUNDED.fullmatch(text) else text


class Repeats:
    """An id alone tells nothing: it may be a product's, or count from 1 in each of several exports that were joined."""

    def __init__(self, id_column: str | None, author_columns: Sequence[str], date_column: str | None) -> None:
        self._id, self._authors, self._date = id_column or "", author_columns, date_column or ""
        self._seen: set[int] = set()

    def is_repeat(self, values: dict[str, Any], texts: dict[str, str]) -> bool:
        spaced = [" ".join(text[:MAX_CHARACTERS].casefold().split()) for text in texts.values()]
        keys = set(map(hash, self._keys(values, spaced)))
        repeat = not self._seen.isdisjoint(keys)
        self._seen |= keys
        return repeat

    def _keys(self, values: dict[str, Any], texts: list[str]) -> Iterator[object]:
        if max(map(len, texts)) >= DISTINCTIVE_LENGTH:
            yield re.sub(r"\W+", "", "".join(texts))  # Sites that copy a review change its quotes and spaces.
            return
        if self._id and (review_id := _id(values.get(self._id))):
            # The reviews that a place lists may count from 1 in each place.
            yield review_id, cell_text(values.get("name")) if "." in self._id else "", *texts
        time = cell_text(values.get(self._date))
        authors = [a for c in self._authors if (a := _id(values.get(c))) and not PATTERNS["no_author"].search(a)]
        if authors and _TIME_OF_DAY.search(time):
            yield time, *authors, *texts
        elif (authors and time) or sum(map(len, texts)) >= DISTINCTIVE_LENGTH:
            yield repr(sorted(values.items()))
