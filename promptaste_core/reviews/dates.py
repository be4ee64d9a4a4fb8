"""Reading dates. One order of day and month holds for a whole column."""

import re
from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Literal, get_args

from dateutil.parser import parse

from promptaste.reviews.vocabulary import MONTHS
from promptaste.schemas.errors import PromptasteError

DateOrder = Literal["day-first", "month-first", "year-first"]
FIRST_YEAR = 1990
"""Earlier dates, such as 1970-01-01, are what programs write for none."""
_YEAR_FIRST = re.compile(r"(?<![\d./-])(\d{4})[-/.] ?(\d{1,2})(?:[-/.] ?(\d{1,2}))?(?!\d)")
_NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})[-/. ]+(\d{1,2})[-/., ]+(\d{4}|\d{2})(?![\d:])")
_MONTH = re.compile(
    r"(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\.?)?(?: ?(?:GMT|UTC)?[-+]\d\d:?\d\d)?", re.IGNORECASE
)
_DATE_LIKE = re.compile(r"[^\W\d].*\d{4}|^20\d\d[-/.](?:1[3-9]|[23]\d)[-/.]")
"""Words and a year, or a year and then a day."""
_MONTH_AND_NUMBER = re.compile(r"^([A-Za-z]{3})-(\d\d)$")
_RELATIVE = re.compile(r"\b(?:ago|yesterday|today)\b", re.IGNORECASE)


def are_dates(cells: Sequence[str], numbers: bool) -> bool:
    """A bare number counts only with `numbers`, under a date's name. So does 1.2.10, which may be a version."""
    sample = cells[:30]
    plain = sample if numbers else [cell for cell in sample if _is_plain_date(cell)]
    return 2 * sum(any(_parse(cell, order) for order in get_args(DateOrder)) for cell in plain) > len(sample)


def _is_plain_date(cell: str) -> bool:
    spelled = len(cell.split()) < 8 and _MONTH.search(_in_english(cell))
    return bool(re.search(r"\d{4}", cell) and (spelled or _NUMERIC.match(cell) or re.match(r"\d{4}[-/]\d\d[-/]", cell)))


def are_relative(values: Collection[str]) -> bool:
    return 2 * sum(bool(_RELATIVE.search(value)) for value in values) > len(values)


def parse_dates(values: Collection[str], column: str, order: DateOrder | None = None) -> dict[str, date]:
    """A value that is no date is left out."""
    if are_relative(values):
        raise PromptasteError(
            f"The column {column!r} holds relative dates, such as {min(filter(_RELATIVE.search, values))[:60]!r}, "
            "which are too rough for a trend. Export the dates themselves."
        )
    _check_year(values, column)
    order = _order_of(values, column, order)
    dates = _unswapped({value: day for value in values if (day := _parse(value, order))})
    unread = [value for value in values if value not in dates and _DATE_LIKE.search(value[:100])]
    if not dates or len(unread) > max(len(dates) / 4, 1):
        problem = "dates that cannot be read" if dates else "no dates"
        example = min(unread or values, default="")[:60]
        raise PromptasteError(f"The column {column!r} holds {problem}. It has values such as {example!r}.")
    return dates


def _check_year(values: Collection[str], column: str) -> None:
    """A spreadsheet shows both March 2024 and 24 March as Mar-24. Days take more values than their months do."""
    short = [match for value in values if (match := _MONTH_AND_NUMBER.fullmatch(value))]
    months, numbers = ({match[part] for match in short} for part in (1, 2))
    if len(numbers) > max(len(months), 2) or any(date.today().year % 100 < int(n) <= 31 for n in numbers):
        raise PromptasteError(
            f"In the column {column!r}, the year is missing from dates such as {min(m[0] for m in short)!r}."
        )


def _unswapped(dates: dict[str, date]) -> dict[str, date]:
    """A spreadsheet that expects the other order makes wrong dates up to the 12th, and leaves the rest as text."""
    made, left = ({v: day for v, day in dates.items() if test(v)} for test in (_YEAR_FIRST.match, _numeric))
    if min(len(made), len(left)) < 3 or not max(d.day for d in made.values()) <= 12 < min(d.day for d in left.values()):
        return dates
    return dates | {value: date(day.year, day.day, day.month) for value, day in made.items()}


def _in_english(value: str) -> str:
    return re.sub(r"[^\W\d]+", lambda word: MONTHS.get(word[0].lower(), word[0]), value)


def _order_of(values: Collection[str], column: str, stated: DateOrder | None) -> DateOrder:
    """The other values tell whether 01/02/2024 is in January: it is never guessed."""
    numeric = {m.groups(): value for value in values if (m := _numeric(value))}
    readings = {
        order: {value: day for fields, value in numeric.items() if (day := _in_order(fields, order))}
        for order in get_args(DateOrder)
    }
    day_first, month_first, year_first = readings.values()
    if stated:
        if misfits := (day_first.keys() | month_first.keys()) - readings[stated].keys():
            raise PromptasteError(f"In the column {column!r}, {min(misfits)!r} is not {stated}. Check --date-order.")
        return stated
    # Where every field has two digits, years are those that are over 12 and vary least.
    firsts, lasts = ({int(fields[i]) for fields in numeric} for i in (0, 2))
    if numeric and len(year_first) == len(numeric) and min(firsts) > 12 and len(firsts) < len(lasts):
        raise _either(column, min(year_first), "day-first", "year-first")
    only_day, only_month = day_first.keys() - month_first.keys(), month_first.keys() - day_first.keys()
    if only_day and only_month:
        raise PromptasteError(
            f"The column {column!r} mixes two orders: {min(only_day)!r} is day first, "
            f"and {min(only_month)!r} is month first."
        )
    if not only_day and not only_month and day_first != month_first:
        raise _either(column, min(v for v in day_first if day_first[v] != month_first[v]), "day-first", "month-first")
    return "day-first" if only_day else "month-first"


def _either(column: str, value: str, first: DateOrder, second: DateOrder) -> PromptasteError:
    return PromptasteError(
        f"In the column {column!r}, {value!r} could be {first.replace('-', ' ')} or {second.replace('-', ' ')}. "
        f"Add --date-order {first} or --date-order {second}."
    )


def _numeric(value: str) -> re.Match[str] | None:
    if len(value) > 100 or _YEAR_FIRST.match(value) or _MONTH.search(value):
        return None
    return _NUMERIC.search(value)


def _in_order(fields: Sequence[str], order: DateOrder) -> date | None:
    first, second, third = map(int, fields)
    if order == "year-first":
        year, month, day = first, second, third
    else:
        year, month, day = (third, second, first) if order == "day-first" else (third, first, second)
    if year < 100:
        year += 2000 if year < 69 else 1900
    return _date(year, month, day)


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _parse(value: str, order: DateOrder) -> date | None:
    if len(value) > 100:
        return None
    if re.fullmatch(r"\d+(?:[.,]\d+)?(?:E\+?\d\d?)?", value, re.IGNORECASE):
        day = _counted(float(value.replace(",", ".")))
    elif match := _numeric(value):
        day = _in_order(match.groups(), order)
    elif match := _YEAR_FIRST.search(value):
        day = _date(int(match[1]), int(match[2]), int(match[3] or 1))
    else:
        day = _spelled(_TIME.sub(" ", _in_english(value)))
    return day if day and FIRST_YEAR <= day.year <= date.today().year + 5 else None


def _counted(number: float) -> date | None:
    if 20_000 < number < 70_000:  # A spreadsheet's count of days.
        return date(1899, 12, 30) + timedelta(int(number))
    for scale in (1, 1e6):  # 20240115, and the same with a time of day.
        if 1.99e7 < number / scale < 2.1e7:
            digits = int(number // scale)
            return _date(digits // 10_000, digits // 100 % 100, digits % 100)
    for scale in (1, 1e3, 1e6, 1e9):  # Unix time, in seconds or a finer unit.
        if 1e8 < number / scale < 1e10:
            return date(1970, 1, 1) + timedelta(seconds=number / scale)
    return None


@lru_cache(1 << 14)
def _spelled(value: str) -> date | None:
    """A date with its month's name, also among other words, or a month and year such as 01/2024."""
    if not _MONTH.search(value) and not re.fullmatch(r"\d\d?[-/.]\d{4}|\d{8}T\d{4,6}Z?", value):
        return None
    value = re.sub(r"\(.*\)|\b(?!(?:[A-Z]{3})\W*\d)[A-Z]{3,5}\s*$", "", value)  # Time zones.
    value = _MONTH_AND_NUMBER.sub(r"\1 20\2", value)  # A spreadsheet's month. Its day is 24-Apr.
    try:
        # The parser fills gaps from its default, so two defaults show whether the year and month were stated.
        first, second = (parse(value, fuzzy=True, ignoretz=True, default=datetime(n, n, 1)) for n in (1, 2))
    except (ValueError, ArithmeticError):
        return None
    return first.date() if first == second else None
