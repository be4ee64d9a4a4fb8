"""Records that hold objects and lists, as rows."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from promptaste.reviews.cells import is_prose
from promptaste.reviews.grid import SAMPLE, Sheet, SourceRow
from promptaste.reviews.names import means_text, name_words
from promptaste.reviews.vocabulary import WORDS

MAX_DEPTH = 8


def flat(record: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in record.items():
        if type(value) is dict and depth < MAX_DEPTH:
            values |= flat(value, f"{prefix}{key}.", depth + 1)
        else:
            values[prefix + key] = value
    return values


def has_text(record: dict[str, Any]) -> bool:
    """It is a review itself, rather than something that holds reviews."""
    fields = ((name, value) for name, value in record.items() if isinstance(value, str))
    return any(means_text(name) and name != "message" and is_prose(value) for name, value in fields)


def has_prose(item: Any) -> bool:
    values = flat(item).values() if isinstance(item, dict) else [item]
    return any(isinstance(value, str) and is_prose(value) for value in values)


def is_list_name(name: str) -> bool:
    return not WORDS.lists.isdisjoint(name_words(name.rpartition(".")[2]))


def nested_table(records: Callable[[], Iterator[Any]]) -> Sheet:
    """A row for each record, or for each of its reviews where a record is a place or a page that lists them."""
    sample = [flat(record) for record in islice(records(), SAMPLE) if isinstance(record, dict)]
    lists = [name for record in sample for name, value in record.items() if _holds_reviews(name, value)]
    inner = lists[0] if len(set(lists)) == 1 and not any(map(has_text, sample)) else None
    if inner and "comments" in name_words(inner) and any(map(has_prose, sample)):
        inner = None  # They are others' comments on the record's own text.

    def rows() -> Iterator[SourceRow]:
        for record in records():
            if type(record) is not dict:
                yield SourceRow({"text": record}) if isinstance(record, str) else SourceRow({}, "not a JSON object")
            elif inner:
                values = flat(record)
                reviews = values.pop(inner, None)
                for review in reviews if isinstance(reviews, list) else ():
                    yield SourceRow(values | flat({inner: review}))
            elif dict in map(type, record.values()):
                yield SourceRow(flat(record), None, record)
            else:
                yield SourceRow(record)

    return Sheet([], rows)


def _holds_reviews(name: str, value: Any) -> bool:
    if not isinstance(value, list) or not is_list_name(name):
        return False
    return any(isinstance(item, dict) and has_prose(item) for item in value[:SAMPLE])
