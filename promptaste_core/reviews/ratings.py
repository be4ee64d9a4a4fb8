"""A column of ratings as numbers."""

import re

from promptaste.reviews.reader import ReviewFile
from promptaste.schemas.errors import PromptasteError


def read_ratings(file: ReviewFile, column: str) -> dict[str, float]:
    """The column's ratings by `cell_text`. A cell that is no rating is left out."""
    values = file.distinct(column)
    ratings = {v: float(m[0].replace(",", ".")) for v in values if (m := re.search(r"\d+(?:[.,]\d+)?", v))}
    if not ratings:
        raise PromptasteError(
            f"The column {column!r} holds no ratings. It has values such as {min(values, default='')!r}."
        )
    return ratings
