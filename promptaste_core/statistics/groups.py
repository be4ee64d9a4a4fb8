"""Reviews sorted into groups: by a column's value, or by period."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

NOWHERE = -1
YEAR = timedelta(366)
NO_VALUE = {"", "-", "?", "n/a", "#n/a", "nan", "null", "blank", "unknown", "undefined", "not set", "unspecified"}


class Subject(NamedTuple):
    """What a figure counts: the reviews with a finding that is all of these. An empty field allows anything."""

    polarity: str = ""
    theme: str = ""
    topic: str = ""
    issue: str = ""


@dataclass(frozen=True)
class Grouping:
    column: str
    names: list[str]
    """As the tables have them."""
    titles: list[str]
    """As the page shows them."""
    codes: np.ndarray
    """Each review's position in `names`, or `NOWHERE`."""
    unit: str = ""
    """Of periods: week, month, quarter or year."""

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.count(np.arange(len(self.codes)))

    @cached_property
    def blanks(self) -> list[int]:
        """The groups that stand for no value. What their reviews have in common is unknown, so they are no baseline."""
        return [code for code, name in enumerate(self.names) if name.casefold().strip("()[]<>") in NO_VALUE]

    def count(self, reviews: np.ndarray) -> np.ndarray:
        """How many of these reviews each group has."""
        codes = self.codes[reviews]
        return np.bincount(codes[codes != NOWHERE], minlength=len(self.names))


def by_value(column: str, values: Sequence[str]) -> Grouping:
    """Largest first. Spellings that differ only in case or spacing are one group, named by the commonest."""
    keys = [" ".join(unicodedata.normalize("NFC", value).casefold().split()) for value in values]
    spellings: dict[str, str] = {}
    for (key, value), _ in Counter(zip(keys, values)).most_common():
        spellings.setdefault(key, value)
    sizes = Counter(keys)
    codes = {key: code for code, key in enumerate(sorted(sizes, key=lambda key: (-sizes[key], key)))}
    names = [spellings[key] for key in codes]
    return Grouping(column, names, [name or "(blank)" for name in names], np.array([codes[key] for key in keys], int))


def stray_days(days: Collection[date]) -> set[date]:
    """A few days that a long gap parts from all the others, as a mistyped year does."""
    ordered = sorted(set(days))
    quarter = (len(ordered) + 1) // 4
    if not quarter:
        return set()
    longest_gap = max(YEAR, 3 * (ordered[-1 - quarter] - ordered[quarter]))
    strays: set[date] = set()
    for outward in (ordered[quarter::-1], ordered[-1 - quarter :]):
        gaps = (i for i in range(1, len(outward)) if abs(outward[i] - outward[i - 1]) > longest_gap)
        beyond = outward[next(gaps, len(outward)) :]
        if len(beyond) <= max(2, len(ordered) // 20):
            strays.update(beyond)
    return strays


def by_period(column: str, days: Sequence[date | None]) -> Grouping | None:
    """Every period from the first day to the last, with reviews or not, in a unit that gives a readable number."""
    dated = set(filter(None, days))
    if not dated:
        return None
    unit = _unit(dated)
    number, name, title = _UNITS[unit]
    numbers = range(number(min(dated)), number(max(dated)) + 1)
    codes = np.array([number(day) - numbers[0] if day else NOWHERE for day in days])
    return Grouping(column, list(map(name, numbers)), list(map(title, numbers)), codes, unit)


def _unit(days: Collection[date]) -> str:
    length = (max(days) - min(days)).days
    if length <= 120 and any(day.day != 1 for day in days):
        return "week"
    if length <= 3 * 365:
        return "month"
    return "quarter" if length <= 8 * 365 else "year"


def _monday(week: int) -> date:
    return date.fromordinal(7 * week + 1)


# For each unit: a day's period as a number, and that number as a name that sorts in time, and as a title.
_UNITS: dict[str, tuple[Callable[[date], int], Callable[[int], str], Callable[[int], str]]] = {
    "week": (
        lambda day: (day.toordinal() - 1) // 7,
        lambda n: f"{_monday(n):%G-W%V}",
        lambda n: f"{_monday(n).day} {_monday(n):%b %Y}",
    ),
    "month": (
        lambda day: 12 * day.year + day.month - 1,
        lambda n: f"{n // 12:04}-{n % 12 + 1:02}",
        lambda n: f"{date(n // 12, n % 12 + 1, 1):%b %Y}",
    ),
    "quarter": (
        lambda day: 4 * day.year + (day.month - 1) // 3,
        lambda n: f"{n // 4:04}-Q{n % 4 + 1}",
        lambda n: f"Q{n % 4 + 1} {n // 4}",
    ),
    "year": (lambda day: day.year, lambda n: f"{n:04}", str),
}
