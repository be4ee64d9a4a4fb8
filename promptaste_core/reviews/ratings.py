"""Finding the column of ratings, and reading it as numbers."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from promptaste.reviews.columns import Column
from promptaste.reviews.names import is_question, own_words
from promptaste.schemas.errors import PromptasteError

if TYPE_CHECKING:
    from promptaste.reviews.reader import ReviewFile

_RATING_WORDS = {"rating", "ratings", "score", "stars", "star", "overall", "nps", "csat", "grade", "rate"}
_OF_THE_REVIEW = {"review", "reviews", "reviewer", "overall", "user", "guest", "customer"}
_NEUTRAL = {"im", "out", "of", "given", "satisfaction", "your", "comment", "comments"}
_OF_SOMETHING_ELSE = {"average", "avg", "mean", "total", "count", "number", "num", "sentiment", "max", "best", "worst"}
_OVERALL_QUESTION = re.compile(r"\boverall\b|\brate your\b|\blikely\b.*\brecommend\b", re.IGNORECASE)
_NUMBER = r"\d{1,3}(?:[.,]\d+)?"
_RATING = re.compile(
    rf"(?:rated|scored|rating:?)?\s*({_NUMBER})(?:\s*(?:stars?\s*)?(?:/|out of|of)\s*({_NUMBER}))?"
    r"(?:\s*%|\s*[-=:(]?\s*[^\W\d][^\d]*|\s*[\u2605\u2b50\ufe0f]+)?",
    re.IGNORECASE,
)
_SPELLED = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}


def find_rating_column(columns: Sequence[Column]) -> str | None:
    """The review's own rating of the whole, rather than a rating of one part or the product's average."""
    ranked = [(rank, column) for column in columns if (rank := _rank(column.label)) and _holds_ratings(column)]
    # A place's stars are the same in each of its reviews.
    return max(ranked, key=lambda pair: (pair[0], len(set(pair[1].cells)) > 1))[1].name if ranked else None


def _rank(name: str) -> int:
    words = own_words(name)
    if is_question(name):
        return 1 if _OVERALL_QUESTION.search(name) else 0
    if not words & _RATING_WORDS or words & _OF_SOMETHING_ELSE or words - _RATING_WORDS - _OF_THE_REVIEW - _NEUTRAL:
        return 1 if "overall" in words and not words & _OF_SOMETHING_ELSE else 0
    return 3 if words & _OF_THE_REVIEW else 2


def _holds_ratings(column: Column) -> bool:
    return 2 * sum(_parse(cell) is not None for cell in column.cells) > len(column.cells)


def read_ratings(file: "ReviewFile", column: str) -> dict[str, float]:
    """The column's ratings by `cell_text`. A cell that is no rating is left out."""
    values = file.distinct(column)
    parsed = {value: rating for value in sorted(values) if (rating := _parse(value))}
    if not parsed:
        raise PromptasteError(
            f"The column {column!r} holds no ratings. It has values such as {min(values, default='')[:60]!r}."
        )
    scales = {scale: value for value, (_, scale) in parsed.items() if scale}
    if len(scales) > 1:
        first, second, *_ = scales.values()
        raise PromptasteError(f"The column {column!r} has ratings on several scales, such as {first!r} and {second!r}.")
    return {value: rating for value, (rating, _) in parsed.items()}


def _parse(value: str) -> tuple[float, float | None] | None:
    """The rating, and the top of its scale if that is stated."""
    if len(value) > 60:
        return None
    if re.fullmatch("[\u2605\u2b50][\u2605\u2b50\u2606\ufe0f ]*", value):
        return value.count("\u2605") + value.count("\u2b50"), None
    first, space, rest = value.partition(" ")
    match = _RATING.fullmatch(_SPELLED.get(first.lower(), first) + space + rest)
    if not match:
        return None
    rating, scale = (float(number.replace(",", ".")) if number else None for number in match.groups())
    return (rating, scale) if rating is not None and rating <= (scale or 100) else None
