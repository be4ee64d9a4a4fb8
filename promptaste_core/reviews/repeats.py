"""Telling a row that repeats an earlier review from another customer who wrote the same."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from promptaste.reviews.cells import cell_text
from promptaste.reviews.names import name_words

DISTINCTIVE_LENGTH = 100
_REVIEW_ID = re.compile(r"(?:\w+ )*(?:reviews?(?: data)?(?: review)? (?:id|uuid|url|link)|id review)")
_ANY_ID = re.compile(r"(?:(?:response|respondent|submission|ticket|comment|feedback) )?(?:id|uuid|url)(?: label)?")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+|n/?a|nan|null|none|undefined|\W+", re.IGNORECASE)
"""What a spreadsheet makes of a long number, and what scripts write for no value."""


class Identity(NamedTuple):
    column: str | None = None
    decides: bool = False
    """The id alone tells a review. Otherwise it may be a product's, or count from 1 in each of several exports."""


def find_identity(
    columns: Iterable[str], text_columns: Sequence[str], head: Sequence[dict[str, Any]], row_count: int
) -> Identity:
    spaced = {column: " ".join(name_words(column)) for column in columns}
    stated = [column for column, name in spaced.items() if _REVIEW_ID.fullmatch(name)]
    stated.sort(key=lambda column: not spaced[column].endswith("id"))
    for column in stated + [column for column, name in spaced.items() if _ANY_ID.fullmatch(name)]:
        pairs = {(key, repr([row.get(c) for c in text_columns])) for row in head if (key := _id(row.get(column)))}
        ids = {key for key, _ in pairs}
        numeric = all(map(str.isdigit, ids))
        # Under one id a review may come again, edited or translated, but not many different ones.
        if ids and len(pairs) <= len(ids) * (3 if column in stated and not numeric else 1.5):
            may_restart = numeric and row_count > len(head) and "1" in ids
            return Identity(
                column, column in stated and not may_restart and not spaced[column].endswith(("url", "link"))
            )
    return Identity()


def _id(value: object) -> str:
    text = cell_text(value)
    return "" if _ROUNDED.fullmatch(text) else text


class Repeats:
    def __init__(self, identity: Identity) -> None:
        self._column, self._id_decides = identity
        self._seen: set[int] = set()

    def is_repeat(self, values: dict[str, Any], texts: dict[str, str]) -> bool:
        if self._column and (review_id := _id(values.get(self._column))):
            key = hash(review_id if self._id_decides else (review_id, *texts.values()))
        elif sum(map(len, texts.values())) >= DISTINCTIVE_LENGTH:
            key = hash(repr(sorted(values.items())))
        else:
            return False
        repeat = key in self._seen
        self._seen.add(key)
        return repeat
