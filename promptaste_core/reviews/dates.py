"""A column of dates, spelled any one way."""

import re
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from dateutil.parser import parse

from promptaste.reviews.reader import ReviewFile
from promptaste.schemas.errors import PromptasteError

DateOrder = Literal["day-first", "month-first"]
_NUMERIC = re.compile(r"\s*(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(?:\d{4}|\d{2})\b")


def read_dates(file: ReviewFile, column: str, order: DateOrder | None = None) -> dict[str, date]:
    """The column's dates by `cell_text`. A cell that is no date is left out."""
    return parse_dates(file.distinct(column), column, order)


def parse_dates(values: Collection[str], column: str, order: DateOrder | None) -> dict[str, date]:
    """The values that are dates. The other values tell whether 01/02/2024 is in January: it is never guessed."""
    pairs = {value: (int(m[1]), int(m[2])) for value in values if (m := _NUMERIC.match(value))}
    day_first, month_first = (any(pair[i] > 12 for pair in pairs.values()) for i in (0, 1))
    unclear = [value for value, (a, b) in pairs.items() if a != b and max(a, b) <= 12]
    if order is None and unclear and day_first == month_first:
        raise PromptasteError(
            f"In the column {column!r}, {min(unclear)!r} could be day first or month first. "
            "Add --date-order day-first or --date-order month-first."
        )
    day_first = order == "day-first" if order else day_first
    dates = {value: day for value in values if (day := _parse(value, day_first and value in pairs))}
    if not dates:
        raise PromptasteError(
            f"The column {column!r} holds no dates. It has values such as {min(values, default='')!r}."
        )
    return dates


def _parse(value: str, day_first: bool) -> date | None:
    if re.fullmatch(r"\d{9,10}(?:\d{3})?", value):  # Unix time, in seconds or milliseconds.
        return datetime.fromtimestamp(int(value if len(value) <= 10 else value[:-3]), UTC).date()
    if re.fullmatch(r"[2-6]\d{4}(?:[.,]\d+)?", value):  # A spreadsheet's count of days.
        return date(1899, 12, 30) + timedelta(int(value[:5]))
    try:
        # The parser fills gaps from its default, so two defaults show whether the year and month were stated.
        first, second = (
            parse(value, dayfirst=day_first, ignoretz=True, default=datetime(y, m, 1)) for y, m in ((1, 1), (2, 2))
        )
    except (ValueError, OverflowError):
        return None
    return first.date() if first == second else None
