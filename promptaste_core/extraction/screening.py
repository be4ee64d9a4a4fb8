"""Texts that no model is to read: empty ones, placeholders and those that are too long."""

import re

from promptaste.schemas.triplets import Result

MAX_CHARACTERS = 100_000
_PLACEHOLDER_LENGTH = 160
_WRITING = (
    r"(?:(?:written |text |further |other |additional )?(?:review|comment|feedback|text|title|answer|response)s?)"
)
_PLACEHOLDER = re.compile(
    rf"""\W*+(?:
    no|nope|yes|nil|null|none|nan|n\W?a|undefined|empty|blank|unknown|deleted|removed|not\ (?:applicable|available)
    |no\ (?:negative|positive|pros|cons|thanks|thank\ you)|not\ really
    |nothing(?:\ (?:really|else|at\ all|in\ particular|to\ (?:add|say|report|mention)))?
    |(?<=\#)(?:name|ref|value|error|num|div/0)  # A spreadsheet's errors.
    # What sites write in place of a review:
    |(?:there\ (?:is|are)\ )?no\ {_WRITING}(?:\ (?:text|content))?
        (?:\ (?:available|given|provided|left|found|added))?(?:\ for\ this\ \w+)?
    |(?:the|this)\ \w+\ (?:did\ not|didn.t|has\ not|hasn.t)\ (?:leave|left|write|written)\ (?:a|any)\ {_WRITING}
        (?:,?\ and\ has\ left\ just\ a\ rating)?
    |this\ {_WRITING}\ (?:is|was|has\ been)\ (?:hidden|removed|deleted)(?:\ because\ it\ [^.]*\ our\ guidelines)?
    |rating\ only|[^.]*\.\ this\ is\ an\ automated\ posting
    )\W*+""",
    re.IGNORECASE | re.VERBOSE,
)


def screen(text: str) -> Result | None:
    """The result of a text that is not to be read, or None."""
    if len(text) > MAX_CHARACTERS:
        return Result(text=text, status="skipped", reason=f"over {MAX_CHARACTERS:,} characters")
    if not any(map(str.isalpha, text)):
        return Result(text=text, status="empty", reason="no words")
    if len(text) < _PLACEHOLDER_LENGTH and _PLACEHOLDER.fullmatch(text):
        return Result(text=text, status="empty", reason="placeholder")
    return None
