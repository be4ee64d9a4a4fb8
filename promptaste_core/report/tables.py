"""The report's tables, for CSV files and for data frames."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from promptaste.analysis.analysis import Analysis
from promptaste.analysis.findings import ANY_FINDING, COMPLAINT, PRAISE, Subject, is_id
from promptaste.analysis.rankings import best_quotes, opinions
from promptaste.spreadsheets import carried
from promptaste.statistics.costs import Cost
from promptaste.statistics.groups import NOWHERE, Grouping

Cells = Sequence[Any]
RATING_COLUMNS = ("rating_drop", "drop_low", "drop_high", "cost", "beyond_chance", "shared_with")


class Table(NamedTuple):
    header: Sequence[str]
    rows: Iterable[Cells]


def _reviews(analysis: Analysis) -> Table:
    ours = ["row", "date", "rating"]
    rows = (
        [
            review.row,
            review.day and review.day.isoformat(),
            review.rating if review.rating is None or review.rating % 1 else int(review.rating),
            *(grouping.names[grouping.codes[position]] for grouping in analysis.groupings),
        ]
        for position, review in enumerate(analysis.reviews)
    )
    return Table([*ours, *carried(analysis.columns.by, ours).values()], rows)


def _findings(analysis: Analysis) -> Table:
    header = "row column polarity aspect opinion opinion_start opinion_end topic theme quote issue"
    rows = (
        [
            review.row,
            m.column,
            m.polarity,
            m.text[slice(*m.aspect_at)],
            m.text[slice(*m.opinion_at)],
            *m.opinion_at,
            m.topic,
            m.theme,
            m.quote,
            m.issue if m.polarity == "NEG" and is_id(m.issue) else "",
        ]
        for review in analysis.reviews
        for m in review.mentions
    )
    return Table(header.split(), rows)


def _problems(analysis: Analysis) -> Table:
    index, rows = analysis.index, []
    for subject, topics, cost in analysis.problems:
        named = _counted((topic.topic, index.count(topic)) for topic in topics[:10])
        rows.append([subject.theme, index.count(subject), len(analysis.reviews), named, *_rating_cells(cost)])
    return Table(["theme", "reviews", "of_reviews", "topics", *RATING_COLUMNS], rows)


def _issues(analysis: Analysis) -> Table:
    rows = []
    for subject, _, cost in analysis.issues:
        issue, counts = analysis.named[subject.issue], (analysis.index.count(subject), len(analysis.reviews))
        rows.append(
            [
                issue.id,
                issue.name,
                issue.kind,
                issue.serious,
                analysis.theme_of[issue.id],
                *counts,
                *_rating_cells(cost),
            ]
        )
    return Table(["issue", "name", "kind", "serious", "theme", "reviews", "of_reviews", *RATING_COLUMNS], rows)


def _strengths(analysis: Analysis) -> Table:
    index = analysis.index
    rows = (
        [
            analysis.named[s.issue].name,
            index.count(s),
            len(analysis.reviews),
            " | ".join(m.quote for m in best_quotes(index.mentions[s])),
        ]
        for s in analysis.strengths
    )
    return Table(["name", "reviews", "of_reviews", "quotes"], rows)


def _rating_cells(cost: Cost | None) -> Cells:
    if cost is None:
        return [None, None, None, None, False, ""]
    return [
        *(round(figure, 4) for figure in (cost.drop, cost.low, cost.high, cost.of_average)),
        cost.clear,
        ", ".join(cost.shared_with),
    ]


def _ranking(analysis: Analysis, side: Subject) -> Table:
    index = analysis.index
    rows = (
        [
            subject.topic,
            index.count(subject),
            len(analysis.reviews),
            index.count(Subject(topic=subject.topic)),
            _counted(opinions(index.mentions[subject])),
            " | ".join(mention.quote for mention in best_quotes(index.mentions[subject])),
        ]
        for subject in index.by_topic(side)
    )
    return Table(["topic", "reviews", "of_reviews", "of_reviews_on_topic", "opinions", "quotes"], rows)


def _topics(analysis: Analysis) -> Table:
    index = analysis.index
    rows = (
        [topic, *(index.count(Subject(side, "", topic)) for side in ("", "NEG", "NEU", "POS")), len(analysis.reviews)]
        for _, _, topic, _ in index.by_topic(ANY_FINDING)
    )
    return Table(["topic", "reviews", "complaints", "neutral", "praise", "of_reviews"], rows)


def _by_topic(analysis: Analysis, groupings: Sequence[Grouping]) -> Table:
    def rows() -> Iterator[Cells]:
        for grouping in groupings:
            # Sparse, because there can be thousands of both groups and topics.
            counts: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0], {"": [0, 0]}))
            for position, side in enumerate((COMPLAINT, PRAISE)):
                for subject in (side, *analysis.index.by_topic(side)):
                    codes = grouping.codes[analysis.index.reviews(subject)]
                    for code in codes[codes != NOWHERE].tolist():
                        counts[code][subject.topic][position] += 1
            for code in np.flatnonzero(grouping.sizes).tolist():
                for topic, sides in counts[code].items():
                    yield [grouping.column, grouping.names[code], topic or "(any)", *sides, int(grouping.sizes[code])]

    return Table(["column", "value", "topic", "complaints", "praise", "of_reviews"], rows())


def _by_theme(analysis: Analysis) -> Table:
    rows = (
        [grouping.column, name, subject.theme, int(count), int(size)]
        for grouping in [*_periods(analysis), *analysis.groupings]
        for subject in analysis.index.by_theme()
        for name, count, size in zip(grouping.names, grouping.count(analysis.index.reviews(subject)), grouping.sizes)
        if size
    )
    return Table(["column", "value", "theme", "complaints", "of_reviews"], rows)


def _flags(analysis: Analysis) -> Table:
    rows = (
        [grouping.column, grouping.names[first], kind, theme, topic, *share, *rest, float(f"{p:.2g}"), issue]
        for kind, grouping, first, _, (_, theme, topic, issue), share, rest, p, _ in [
            *analysis.differences,
            *analysis.changes,
        ]
    )
    header = "column value kind theme topic complaints of_reviews other_complaints of_other_reviews adjusted_p issue"
    return Table(header.split(), rows)


def _periods(analysis: Analysis) -> list[Grouping]:
    return [analysis.periods] if analysis.periods else []


def _counted(pairs: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in pairs)


TABLES: dict[str, Callable[[Analysis], Table]] = {
    "reviews": _reviews,
    "findings": _findings,
    "issues": _issues,
    "strengths": _strengths,
    "problems": _problems,
    "flags": _flags,
    "themes": _by_theme,
    "complaints": lambda analysis: _ranking(analysis, COMPLAINT),
    "praise": lambda analysis: _ranking(analysis, PRAISE),
    "topics": _topics,
    "trend": lambda analysis: _by_topic(analysis, _periods(analysis)),
    "breakdown": lambda analysis: _by_topic(analysis, analysis.groupings),
}
