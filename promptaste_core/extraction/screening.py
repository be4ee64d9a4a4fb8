"""What a text is before any model reads it: empty, too long, or in another language."""

import re
import threading
from functools import cache
from typing import Any

from promptaste.schemas.triplets import Result

MAX_CHARACTERS = 100_000
_PLACEHOLDER = re.compile(
    r"\W*(?:no (?:negative|positive|comments?)|n/?a|nan|nil|null|none|nothing)?\W*+", re.IGNORECASE
)
_LOADING = threading.Lock()
_LANGUAGE_SAMPLE = 400
_ENGLISH_MARGIN = 12.0
"""In nats. Short English texts often score a little better in some other language."""


def screen(text: str) -> Result | None:
    """The result of a text that is not to be read, or None."""
    if len(text) > MAX_CHARACTERS:
        return Result(text=text, status="skipped", reason=f"over {MAX_CHARACTERS:,} characters")
    if not any(map(str.isalnum, text)):
        return Result(text=text, status="empty", reason="no words")
    if len(text) < 40 and _PLACEHOLDER.fullmatch(text):
        return Result(text=text, status="empty", reason="placeholder")
    return None


@cache
def _identifier() -> Any:
    from py3langid import langid

    with _LOADING:  # Otherwise each thread that arrives during the first call loads a copy of the model.
        langid.classify("")
    return langid


def seems_english(words: list[str]) -> bool:
    ranking = _identifier().rank(" ".join(words)[:_LANGUAGE_SAMPLE].lower())
    return bool(ranking[0][1] - dict(ranking)["en"] < _ENGLISH_MARGIN)
