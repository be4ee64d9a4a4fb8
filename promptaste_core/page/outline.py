"""What the page picks from an analysis. The tables have the rest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from promptaste.analysis.analysis import Analysis
from promptaste.analysis.findings import COMPLAINT, Subject
from promptaste.statistics.comparisons import Flag
from promptaste.statistics.groups import Grouping

LISTED_GROUPS = 200
TABLE_WIDTH = 14
"""Columns of shares that fit on A4 beside the groups' names."""
CHARTS = 8


class GroupRow(NamedTuple):
    title: str
    first: int
    last: int
    """The groups that it sums: one, or all that are too small to list."""

    def total(self, counts: np.ndarray) -> int:
        return int(counts[self.first : self.last + 1].sum())

    @property
    def selector(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"


def group_rows(grouping: Grouping) -> list[GroupRow]:
    count = len(grouping.titles)
    listed = count if count <= LISTED_GROUPS + 1 else LISTED_GROUPS
    rows = [GroupRow(grouping.titles[code], code, code) for code in range(listed)]
    return rows if listed == count else [*rows, GroupRow(f"{count - listed:,} smaller groups", listed, count - 1)]


def group_tables(analysis: Analysis) -> Iterator[tuple[str, Sequence[Subject]]]:
    """Each table's caption and columns."""
    themes = [subject for subject in analysis.compared if subject.theme]
    topics = [subject for subject in analysis.compared if subject.topic]
    for caption, subjects in (("By problem", themes), ("By topic", topics)):
        for start in range(0, len(subjects), TABLE_WIDTH):
            yield caption, subjects[start : start + TABLE_WIDTH]


def charted(analysis: Analysis) -> list[Subject]:
    """All that changed, and then the first problems."""
    changed = [flag.subject for flag in analysis.changes]
    subjects = list(dict.fromkeys([*changed, COMPLAINT, *(problem.subject for problem in analysis.problems)]))
    return subjects[: max(CHARTS, len(changed))]


def worst_groups(analysis: Analysis) -> Iterator[list[Flag]]:
    """For each column, the leading flags of the two groups that stand out most clearly."""
    for grouping in analysis.groupings:
        flags = [flag for flag in analysis.differences if flag.grouping is grouping]
        for group in list(dict.fromkeys(flag.first for flag in flags))[:2]:
            yield _leading([flag for flag in flags if flag.first == group], 2)


def main_changes(analysis: Analysis) -> list[Flag]:
    worse = [flag for flag in analysis.changes if flag.kind != "fell"]
    return [*_leading(worse, 2), *_leading([flag for flag in analysis.changes if flag.kind == "fell"], 1)]


def _leading(flags: Sequence[Flag], count: int) -> list[Flag]:
    """A topic's flag mostly repeats a theme's, so it leads only where it is clearer than all of those."""
    clearest_theme = min((flag.p for flag in flags if flag.subject.theme), default=1)
    return [flag for flag in flags if not flag.subject.topic or flag.p < clearest_theme][:count]


def mean_rating(analysis: Analysis, grouping: Grouping, row: GroupRow) -> tuple[float, int]:
    """And the number of ratings."""
    ratings = analysis.ratings[(grouping.codes >= row.first) & (grouping.codes <= row.last)]
    ratings = ratings[np.isfinite(ratings)]
    return float(ratings.mean()) if len(ratings) else 0.0, len(ratings)
