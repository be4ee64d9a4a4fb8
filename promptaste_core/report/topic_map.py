"""The topic map: a CSV file that each report extends, and that users edit in between."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from promptaste.report.topics import normal_form
from promptaste.reviews.columns import resolve
from promptaste.reviews.formats import read_delimited
from promptaste.reviews.writer import write_csv
from promptaste.schemas.errors import PromptasteError

COLUMNS = ("aspect", "topic", "mentions")


class TopicMap:
    """Columns that users add are kept."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._topics: dict[str, str] = {}
        self._notes: dict[str, list[str]] = {}
        self._added: list[str] = []
        if not path.exists():
            return
        columns, records, _ = read_delimited(path, ["aspect"])
        aspect_column, topic_column = (resolve(name, columns, path) for name in COLUMNS[:2])
        self._added = [column for column in columns if column.lower() not in COLUMNS]
        for values, fault, _ in records():
            aspect, topic = (values[column].strip().removeprefix("'") for column in (aspect_column, topic_column))
            if aspect := normal_form(aspect):
                if fault or self._topics.setdefault(aspect, topic) != topic:
                    raise PromptasteError(f"{path}: the row of {aspect!r} has {fault or 'a twin with another topic'}.")
                self._notes[aspect] = [values[column] for column in self._added]

    def topics(self) -> Mapping[str, str]:
        """By aspect. An empty topic leaves the aspect out of the report."""
        return self._topics

    def save(self, topics: Mapping[str, str], counts: Counter[str]) -> None:
        sizes: Counter[str] = Counter()
        for aspect, topic in topics.items():
            sizes[topic] += counts[aspect]
        order = sorted(topics, key=lambda aspect: (-sizes[topics[aspect]], topics[aspect], -counts[aspect], aspect))
        blank = [""] * len(self._added)
        rows = ([aspect, topics[aspect], counts[aspect], *self._notes.get(aspect, blank)] for aspect in order)
        write_csv(self.path, [*COLUMNS, *self._added], rows)
