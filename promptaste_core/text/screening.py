"""Texts that no model is to read: empty ones, placeholders, non-answers and those that are too long."""

from promptaste.schemas.triplets import Result
from promptaste.text.answers import is_wholly
from promptaste.text.language import ENGLISH, Language

MAX_CHARACTERS = 100_000
_PLACEHOLDER_LENGTH = 160


def screen(text: str, language: Language = ENGLISH) -> Result | None:
    """The result of a text that is not to be read, or None."""
    if len(text) > MAX_CHARACTERS:
        return Result(text=text, status="skipped", reason=f"over {MAX_CHARACTERS:,} characters")
    if not any(map(str.isalpha, text)):
        return Result(text=text, status="empty", reason="no words")
    if len(text) < _PLACEHOLDER_LENGTH and language.placeholder.fullmatch(text):
        return Result(text=text, status="empty", reason="placeholder")
    if is_wholly("non_answer", text):
        return Result(text=text, status="empty", reason="non-answer")
    return None
