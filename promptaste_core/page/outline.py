"""What the page picks from an analysis. The tables have the rest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from promptaste.analysis.analysis import FEWEST_TO_LEAD, Analysis, Problem
from promptaste.analysis.findings import COMPLAINT, HIDDEN, UNASSIGNED, VERDICT, Subject
from promptaste.grouping import themes
from promptaste.statistics.comparisons import Flag
from promptaste.statistics.groups import Grouping
from promptaste.statistics.strata import LENGTH

LISTED_GROUPS = 200
TABLE_WIDTH = 14
"""Columns of shares that fit on A4 beside the groups' names."""
CHARTS, MOST_CHARTS = 8, 17
_NO_ISSUE = {VERDICT: "Bare verdicts", UNASSIGNED: "Fit no issue", HIDDEN: "Hidden issues"}


def capital(name: str) -> str:
    return name[:1].upper() + name[1:]


def name(analysis: Analysis, subject: Subject) -> str:
    if subject.issue:
        return _NO_ISSUE.get(subject.issue) or capital(analysis.named[subject.issue].name)
    if subject.theme:
        return themes.title(subject.theme)
    return f"Complaints about {subject.topic}" if subject.topic else "Any complaint"


def why_none_leads(analysis: Analysis) -> str:
    if not analysis.index.count(COMPLAINT):
        return "No complaint was found." if analysis.reviews else "There is no English review to count."
    if not analysis.complaints.can_group:
        return "Too few reviews name a problem to group them into issues."
    return f"No issue is in as many as {FEWEST_TO_LEAD} reviews, which is too few to say what to fix first."


def share_of_complaints(analysis: Analysis, issue: str) -> float:
    mentions = analysis.index.mentions
    return len(mentions.get(Subject("NEG", issue=issue), ())) / len(mentions[COMPLAINT])


def issues_of(analysis: Analysis, theme: Subject) -> list[Subject]:
    return [issue for issue in analysis.index.by_issue(COMPLAINT) if analysis.theme_of[issue.issue] == theme.theme]


def worst_group(analysis: Analysis, subject: Subject) -> Flag | None:
    return next((flag for flag in analysis.differences if flag.subject == subject), None)


def change(analysis: Analysis, subject: Subject) -> Flag | None:
    return next((flag for flag in analysis.changes if flag.subject == subject), None)


def explained(analysis: Analysis, grouping: Grouping | None) -> list[Flag]:
    """Its shares that differ only as its reviews do, the overall one first."""
    flags = [flag for flag in analysis.explained if flag.grouping is grouping]
    return sorted(flags, key=lambda flag: flag.subject != COMPLAINT)


def why_unlike(analysis: Analysis, flag: Flag) -> str:
    if flag.explained_by != LENGTH:
        return (
            f"the mix of {flag.explained_by} changed too. Within each {flag.explained_by} there is no such clear change"
        )
    higher, lower = (round(float(np.median(analysis.lengths.whole[side]))) for side in flag.sides())
    if flag.kind in ("higher", "peaked"):
        lengths = f"those reviews have {higher:,} words at the median, against {lower:,}"
    else:
        lengths = "the median review went from {:,} words to {:,}".format(
            *((higher, lower) if flag.kind == "fell" else (lower, higher))
        )
    return f"{lengths}, and a longer review names more. Among reviews of like length there is no such clear difference"


def sharing(analysis: Analysis, problem: Problem) -> str:
    """The problems whose cost is one with this one's."""
    subjects = (
        Subject(issue=other) if problem.subject.issue else Subject(theme=other)
        for other in (problem.cost.shared_with if problem.cost else ())
    )
    return " and ".join(f"\u201c{name(analysis, subject)}\u201d" for subject in subjects)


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
    flagged = [flag.subject for flag in analysis.differences if flag.subject.issue]
    shown = list(dict.fromkeys([*flagged[: TABLE_WIDTH // 2], *(p.subject for p in analysis.faults)]))[:TABLE_WIDTH]
    issues = [subject for subject in analysis.compared if subject in shown]
    by_theme = [subject for subject in analysis.compared if subject.theme]
    topics = [subject for subject in analysis.compared if subject.topic]
    for caption, subjects in (("By issue", issues), ("By theme", by_theme), ("By topic", topics)):
        for start in range(0, len(subjects), TABLE_WIDTH):
            yield caption, subjects[start : start + TABLE_WIDTH]


def charted(analysis: Analysis) -> list[Subject]:
    """Any complaint, the first issues, and then what changed most clearly."""
    first = [problem.subject for problem in analysis.faults or analysis.problems]
    changed = sorted((flag.subject for flag in analysis.changes), key=lambda subject: not subject.issue)
    return list(dict.fromkeys([COMPLAINT, *first[: CHARTS - 1], *changed]))[:MOST_CHARTS]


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
    """An issue says more than its theme or its topic, whose flags mostly repeat its own."""
    return ([flag for flag in flags if flag.subject.issue] or list(flags))[:count]


def mean_rating(analysis: Analysis, grouping: Grouping, row: GroupRow) -> tuple[float, int]:
    """And the number of ratings."""
    ratings = analysis.ratings[(grouping.codes >= row.first) & (grouping.codes <= row.last)]
    ratings = ratings[np.isfinite(ratings)]
    return float(ratings.mean()) if len(ratings) else 0.0, len(ratings)
