"""Reading ratings as numbers."""

import re
from collections.abc import Collection

from promptaste.schemas.errors import PromptasteError

_NUMBER = r"\d{1,3}(?:[.,]\d+)?"
_RATING = re.compile(
    rf"(?:rated|scored|rating:?)?\s*({_NUMBER})(?:\s*(?:stars?\s*)?(?:/|out of|of)\s*({_NUMBER}))?"
    r"(?:\s*%|\s*[-=:(]?\s*[^\W\d][^\d]*|\s*[\u2605\u2b50\ufe0f]+)?",
    re.IGNORECASE,
)
_SPELLED = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}


def are_ratings(cells: Collection[str]) -> bool:
    return 2 * sum(_parse(cell) is not None for cell in cells) > len(cells)


def parse_ratings(values: Collection[str], column: str) -> dict[str, float]:
    """A value that is no rating is left out."""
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
