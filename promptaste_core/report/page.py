"""From a review file to one self-contained page, its tables as CSV, and its topic map."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from promptaste.extraction.extractor import Extractor
from promptaste.files import check_output, write_text
from promptaste.report import tables
from promptaste.report.dates import DateOrder, parse_dates, periods
from promptaste.report.embedding import embed
from promptaste.report.findings import Findings
from promptaste.report.topic_map import TopicMap
from promptaste.report.topics import group_topics
from promptaste.reviews.columns import resolve
from promptaste.reviews.reader import ReviewFile
from promptaste.reviews.run import Account, extract_rows
from promptaste.reviews.writer import write_csv
from promptaste.schemas.errors import PromptasteError

TABLES = ("complaints", "praise", "topics", "trend", "breakdown")
_DATE_COLUMN = re.compile(r"(?:review[\W_]*)?date|created(?:[\W_]*at)?", re.IGNORECASE)


@dataclass(frozen=True)
class ReportOptions:
    date_column: str | None = None
    date_order: DateOrder | None = None
    by: Sequence[str] = ()
    topic_map: Path | None = None
    title: str | None = None


def write_report(extractor: Extractor, file: ReviewFile, out: Path, options: ReportOptions) -> Account:
    folder, topic_map = (
        out.with_name(f"{out.stem}-tables"),
        options.topic_map or out.with_name(f"{out.stem}-topics.csv"),
    )
    check_output(out, [".html", ".htm"], [file.path])
    for path in (topic_map, *(folder / f"{name}.csv" for name in TABLES)):
        check_output(path, [".csv"], [file.path])
    edited = TopicMap(topic_map)
    by = [resolve(name, file.columns, file.path) for name in options.by]
    date_column, days, no_trend = _dates(file, options)

    account, findings = Account(), Findings([*by, *filter(None, [date_column])])
    for row in extract_rows(extractor, file, account):
        findings.add(row)
    counts = findings.aspect_counts()
    topic_of = group_topics(counts, edited.topics(), partial(embed, extractor.folder))
    topics, total = findings.by_topic(topic_of), len(findings.reviews)
    complaints, praise = tables.ranking(topics, "NEG", total), tables.ranking(topics, "POS", total)
    balance = tables.balance(topics, total)
    breakdowns = {column: _breakdown(topics, findings.by_value[column]) for column in by}
    unit, trend = _trend(topics, findings.by_value[date_column], days) if date_column else ("", [])

    edited.save(topic_of, counts)
    for name, ranked in (("complaints", complaints), ("praise", praise)):
        write_csv(folder / f"{name}.csv", tables.Ranked._fields, map(_ranked_cells, ranked))
    write_csv(folder / "topics.csv", tables.Balance._fields, balance)
    _write_groups(folder / "trend.csv", {date_column: trend} if date_column else {})
    _write_groups(folder / "breakdown.csv", breakdowns)
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    html = pages.get_template("report.html.jinja").render(
        title=options.title or f"What reviews say: {', '.join(extractor.info.domains)}",
        today=date.today(),
        file=file,
        model=extractor.info,
        threshold=extractor.threshold,
        account=account,
        findings=findings,
        whole=tables.groups(topics, {"": findings.reviews}, [""])[0],
        complaints=complaints,
        praise=praise,
        balance=balance,
        unit=unit,
        trend=trend,
        no_trend=no_trend,
        breakdowns=breakdowns,
        topic_map=topic_map.name,
        folder=folder.name,
    )
    write_text(out, html)
    return account


def _dates(file: ReviewFile, options: ReportOptions) -> tuple[str | None, dict[str, date], str]:
    """The date column and its days, or why there is no trend. A column that was not asked for never stops a report."""
    asked = options.date_column and resolve(options.date_column, file.columns, file.path)
    column = asked or next(filter(_DATE_COLUMN.fullmatch, file.columns), None)
    if column is None:
        return None, {}, ""
    try:
        values = {str(review.values.get(column) or "").strip() for review in file} - {""}
        return column, parse_dates(values, column, options.date_order), ""
    except PromptasteError as error:
        if asked:
            raise
        return None, {}, str(error)


def _breakdown(topics: tables.Topics, members: dict[str, set[int]]) -> list[tables.Group]:
    return tables.groups(topics, members, sorted(members, key=lambda value: (-len(members[value]), value)))


def _trend(
    topics: tables.Topics, by_value: dict[str, set[int]], days: dict[str, date]
) -> tuple[str, list[tables.Group]]:
    dated = [value for value in by_value if value in days]
    if not dated:
        return "", []
    unit, period_of = periods({days[value] for value in dated})
    members: dict[str, set[int]] = defaultdict(set)
    for value in dated:
        members[period_of[days[value]]] |= by_value[value]
    return unit, tables.groups(topics, members, sorted(members))


def _ranked_cells(row: tables.Ranked) -> list[object]:
    quotes = " | ".join("".join(text for text, _ in quote.parts) for quote in row.quotes)
    return [*row[:4], ", ".join(f"{word} ({count})" for word, count in row.opinions), quotes]


def _write_groups(path: Path, by_column: dict[str, list[tables.Group]]) -> None:
    """Written even when empty, so that no table of an earlier report is left beside this one."""

    def cells() -> Iterable[list[object]]:
        for column, groups in by_column.items():
            for group in groups:
                for topic, sides in {"(any)": (group.complaints, group.praise), **group.topics}.items():
                    yield [column, group.name, topic, *sides, group.reviews]

    write_csv(path, ["column", "value", "topic", "complaints", "praise", "of_reviews"], cells())
