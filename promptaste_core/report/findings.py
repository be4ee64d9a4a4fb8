"""What a report says, counted in distinct reviews."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from promptaste.report.topics import normal_form
from promptaste.reviews.cells import is_blank
from promptaste.reviews.run import Row
from promptaste.schemas.triplets import Polarity, Triplet

QUOTES = 3
QUOTE_CONTEXT = 90
DISTINCTIVE_LENGTH = 100
_ID_COLUMN = re.compile(r"(?:review[\W_]*)?(?:id|uuid|url)", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?]+\s|\n|<br\s*/?>", re.IGNORECASE)


class Quote(NamedTuple):
    rank: float
    row: int
    parts: tuple[tuple[str, str], ...]
    """Runs of text, each with its role: aspect, opinion or none."""


@dataclass
class Mentions:
    """What was said of one aspect or topic with one polarity."""

    rows: set[int] = field(default_factory=set)
    opinions: Counter[str] = field(default_factory=Counter)
    best_quotes: dict[str, Quote] = field(default_factory=dict)
    """By opinion."""

    def add(self, row: int, opinion: str, quote: Quote) -> None:
        self.rows.add(row)
        self.opinions[opinion] += 1
        self.best_quotes[opinion] = max(quote, self.best_quotes.get(opinion, quote))

    def absorb(self, rarer: "Mentions") -> None:
        self.rows |= rarer.rows
        self.opinions += rarer.opinions
        self.best_quotes = rarer.best_quotes | self.best_quotes

    @property
    def quotes(self) -> list[Quote]:
        """Of the most frequent opinions, because they are what the count is made of."""
        by_row: dict[int, Quote] = {}
        for opinion, _ in self.opinions.most_common(2 * QUOTES):
            by_row.setdefault(self.best_quotes[opinion].row, self.best_quotes[opinion])
        return list(by_row.values())[:QUOTES]


class Findings:
    """Takes rows one by one, and keeps row numbers and a few quotes rather than the reviews."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.reviews: set[int] = set()
        self.with_triplets: set[int] = set()
        self.repeats = 0
        self.by_aspect: dict[tuple[str, Polarity], Mentions] = defaultdict(Mentions)
        self.by_value: dict[str, dict[str, set[int]]] = {column: defaultdict(set) for column in columns}
        self._seen: set[bytes] = set()

    def add(self, row: Row) -> None:
        if row.status != "extracted" or self._is_repeat(row):
            return
        number = row.review.row
        self.reviews.add(number)
        for column, rows in self.by_value.items():
            value = row.review.values.get(column)
            rows["" if is_blank(value) else str(value).strip()].add(number)
        for result in row.results.values():
            for triplet in result.triplets:
                self.with_triplets.add(number)
                mentions = self.by_aspect[normal_form(triplet.aspect.text), triplet.polarity]
                mentions.add(number, normal_form(triplet.opinion.text), _quote(result.text, triplet, number))

    def _is_repeat(self, row: Row) -> bool:
        """Overlapping exports repeat whole rows. Two people can also write the same short text, so that needs an id."""
        values = row.review.values
        identified = any(_ID_COLUMN.fullmatch(column) and not is_blank(value) for column, value in values.items())
        if not identified and sum(map(len, row.review.texts.values())) < DISTINCTIVE_LENGTH:
            return False
        key = hashlib.sha256(json.dumps(values, default=str, sort_keys=True).encode()).digest()
        repeat = key in self._seen
        self.repeats += repeat
        self._seen.add(key)
        return repeat

    def aspect_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for (aspect, _), mentions in self.by_aspect.items():
            counts[aspect] += len(mentions.rows)
        return counts

    def by_topic(self, topics: Mapping[str, str]) -> dict[str, dict[Polarity, Mentions]]:
        grouped: dict[str, dict[Polarity, Mentions]] = defaultdict(lambda: defaultdict(Mentions))
        for (aspect, polarity), mentions in sorted(self.by_aspect.items(), key=lambda item: -len(item[1].rows)):
            if topics[aspect]:
                grouped[topics[aspect]][polarity].absorb(mentions)
        return dict(grouped)


def _quote(text: str, triplet: Triplet, row: int) -> Quote:
    """The triplet's sentence, cut to a line or two. Sure triplets in whole sentences of some substance rank first."""
    (first, first_role), (second, second_role) = sorted(
        [(triplet.aspect, "aspect"), (triplet.opinion, "opinion")], key=lambda pair: pair[0].start
    )
    lead, tail = text[max(0, first.start - QUOTE_CONTEXT) : first.start], text[second.end : second.end + QUOTE_CONTEXT]
    before, end = _SENTENCE_END.split(lead)[-1], _SENTENCE_END.search(tail + " ")
    after = tail[: end.start()] if end else tail
    if end and end.group().startswith(tuple(".!?")):
        after += end.group().strip(" \n")
    cut_before, cut_after = len(before) == QUOTE_CONTEXT, len(after) == QUOTE_CONTEXT and not end
    parts = (
        ("\u2026" + before.partition(" ")[2] if cut_before else before.lstrip(), ""),
        (first.text, first_role),
        (text[first.end : second.start], ""),
        (second.text, second_role),
        (after.rpartition(" ")[0] + "\u2026" if cut_after else after, ""),
    )
    length = sum(len(part) for part, _ in parts)
    return Quote(triplet.score - 0.1 * (cut_before + cut_after) + 0.1 * min(length, 80) / 80, row, parts)
