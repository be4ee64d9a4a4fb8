"""Telling a row that repeats an earlier review from another customer who wrote the same."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from promptaste.reviews.cells import cell_text
from promptaste.reviews.columns import Column
from promptaste.reviews.roles import ranked
from promptaste.reviews.vocabulary import ENOUGH

DISTINCTIVE_LENGTH = 100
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

    def __init__(self, id_column: str | None) -> None:
        self._column = id_column
        self._seen: set[int] = set()

    def is_repeat(self, values: dict[str, Any], texts: dict[str, str]) -> bool:
        if self._column and (review_id := _id(values.get(self._column))):
            key = hash((review_id, *(" ".join(text.split()) for text in texts.values())))
        elif sum(map(len, texts.values())) >= DISTINCTIVE_LENGTH:
            key = hash(repr(sorted(values.items())))
        else:
            return False
        repeat = key in self._seen
        self._seen.add(key)
        return repeat
