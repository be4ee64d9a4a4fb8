"""Records that hold objects and lists, as rows."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from promptaste.reviews.cells import is_prose
from promptaste.reviews.grid import SAMPLE, Sheet, SourceRow
from promptaste.reviews.names import means_text, name_words
from promptaste.reviews.vocabulary import WORDS
from promptaste.schemas.errors import PromptasteError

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
    fields = [(name, prose_fields(value)) for record in sample for name, value in record.items() if type(value) is list]
    lists = {name for name, own in fields if own and is_list_name(name)}
    if any(map(has_prose, sample)):
        # Beside a review's own text, only a list of reviews is not others' comments on it.
        lists -= {
            n
            for n in lists
            if "comments" in name_words(n) or ("reviews" not in name_words(n) and any(map(has_text, sample)))
        }
    shapes = {field for name, own in fields if name in lists for field in own}
    if len(lists := lists | {name for name, own in fields if own & shapes}) > 1:
        raise PromptasteError(f"Each record has several lists that could hold the reviews: {sorted(lists)}. Keep one.")
    inner = min(lists, default=None)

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

    labels = {name: "place description" for record in sample for name in record if inner and means_text(name)}
    return Sheet([], rows, labels)


def prose_fields(items: list[Any]) -> set[str]:
    """Two lists that have prose under one name hold the same kind of thing."""
    return {name for item in items[:SAMPLE] if type(item) is dict for name, v in flat(item).items() if has_prose(v)}
