"""Reading ratings as numbers."""

import re
from collections.abc import Collection
from contextlib import suppress
from unicodedata import normalize

from dateutil.parser import parse

from promptaste.reviews.vocabulary import PATTERNS, SCALES
from promptaste.schemas.errors import PromptasteError

_SPELLED = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}
Score = tuple[float, float | None]
"""A rating, and the top of its scale if that is stated."""


def are_ratings(cells: Collection[str]) -> bool:
    scores = _scores(set(cells))
    return 2 * sum(cell in scores for cell in cells) > sum(not PATTERNS["no_rating"].search(cell) for cell in cells)


def parse_ratings(
    values: Collection[str], column: str, top: float | None = None
) -> tuple[dict[str, float], list[float]]:
    """The ratings, and the tops of the scales that they state. Those are brought to `top`, or else to the smallest."""
    scores = _scores(values)
    if not scores:
        raise PromptasteError(
            f"The column {column!r} holds no ratings. It has values such as {min(values, default='')[:60]!r}."
        )
    tops = sorted({own for _, own in scores.values() if own})
    return {value: number * (top or tops[0]) / own if own else number for value, (number, own) in scores.items()}, tops


def _scores(values: Collection[str]) -> dict[str, Score]:
    values = [value for value in values if len(value) <= 60 and not PATTERNS["no_rating"].search(value)]
    numbers = {value: score for value in values if (score := _number(value))}
    # "Good" is the top of one scale and the middle of another, so the other words choose.
    spelled = {
        value: " ".join(normalize("NFKC", value).lower().replace("_", " ").strip(".!").split()) for value in values
    }
    scale = max(SCALES, key=lambda scale: len(scale.keys() & spelled.values()))
    words = {value: (scale[word], None) for value, word in spelled.items() if word in scale}
    return {**words} if len(set(words.values())) > max(len(numbers), 1) else numbers


def _number(value: str) -> Score | None:
    if re.fullmatch("[\u2605\u2b50][\u2605\u2b50\u2606\ufe0f ]*", value):
        return value.count("\u2605") + value.count("\u2b50"), None
    if PATTERNS["made_a_date"].fullmatch(value):
        with suppress(ValueError, ArithmeticError):
            # Whichever a spreadsheet took for the month of 2/5, the larger was the top.
            day = parse(value)
            rating, top = sorted((day.day, day.month))
            return (rating, top) if top in (5, 10) else None
    first, space, rest = value.replace("\u2212", "-").partition(" ")
    if not (match := PATTERNS["rating"].fullmatch(_SPELLED.get(first.lower(), first) + space + rest)):
        return None
    number = float(match[1].replace(",", "."))
    scale = float(match[2].replace(",", ".")) if match[2] else 100 if value.endswith("%") else None
    return (number, scale) if abs(number) <= (scale or 100) or PATTERNS["code"].fullmatch(match[1]) else None
