"""The report's tables. The page and the CSV files show the same rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from promptaste.report.findings import Mentions, Quote
from promptaste.schemas.triplets import Polarity

Topics = Mapping[str, Mapping[Polarity, Mentions]]


class Ranked(NamedTuple):
    topic: str
    reviews: int
    of_reviews: int
    of_reviews_on_topic: int
    opinions: list[tuple[str, int]]
    quotes: list[Quote]


class Balance(NamedTuple):
    topic: str
    reviews: int
    complaints: int
    neutral: int
    praise: int
    of_reviews: int


class Group(NamedTuple):
    """The reviews of one period, or with one value in a column."""

    name: str
    reviews: int
    complaints: int
    praise: int
    topics: dict[str, tuple[int, int]]
    """The reviews that complain of, and that praise, each topic."""


def _rows(by_polarity: Mapping[Polarity, Mentions]) -> set[int]:
    return set().union(*(mentions.rows for mentions in by_polarity.values()))


def _count(by_polarity: Mapping[Polarity, Mentions], polarity: Polarity) -> int:
    return len(by_polarity[polarity].rows) if polarity in by_polarity else 0


def ranking(topics: Topics, polarity: Polarity, total: int) -> list[Ranked]:
    ranked = [
        Ranked(topic, len(mentions.rows), total, len(_rows(said)), mentions.opinions.most_common(5), mentions.quotes)
        for topic, said in topics.items()
        if (mentions := said.get(polarity))
    ]
    return sorted(ranked, key=lambda row: (-row.reviews, row.topic))


def balance(topics: Topics, total: int) -> list[Balance]:
    rows = [
        Balance(topic, len(_rows(said)), _count(said, "NEG"), _count(said, "NEU"), _count(said, "POS"), total)
        for topic, said in topics.items()
    ]
    return sorted(rows, key=lambda row: (-row.reviews, row.topic))


def groups(topics: Topics, members: Mapping[str, set[int]], order: Sequence[str]) -> list[Group]:
    """One pass over the mentions, however many groups there are."""
    group_of = {row: name for name, rows in members.items() for row in rows}
    counts: dict[str, dict[str, list[int]]] = {name: defaultdict(lambda: [0, 0]) for name in order}
    anything: tuple[set[int], set[int]] = set(), set()
    sides: tuple[Polarity, Polarity] = "NEG", "POS"
    for topic, said in topics.items():
        for side, polarity in enumerate(sides):
            for row in filter(group_of.__contains__, said[polarity].rows if polarity in said else ()):
                counts[group_of[row]][topic][side] += 1
                anything[side].add(row)
    return [
        Group(
            name,
            len(members[name]),
            len(members[name] & anything[0]),
            len(members[name] & anything[1]),
            {topic: (complaints, praise) for topic, (complaints, praise) in counts[name].items()},
        )
        for name in order
    ]
