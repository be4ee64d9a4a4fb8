"""The file in which a report keeps its issues, and in which users correct them."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, StringConstraints

from promptaste.schemas.triplets import Record

ISSUES_FORMAT = 1
MAX_ISSUES, MAX_EXAMPLES = 2000, 200
Kind = Literal["complaint", "request"]
Id = Annotated[str, Field(pattern=r"^[\w-]*$", max_length=100)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class Written(Record):
    """What the program wrote of an issue. A value that differs from it was typed, and is left alone."""

    name: str = ""
    """A checksum."""
    kind: Kind = "complaint"
    serious: bool = False
    merge_into: Id = ""
    examples: str = ""
    """A checksum of each."""
    reviews: NonNegativeInt = 0
    """How many it had when its examples were chosen."""
    search: NonNegativeInt = 0
    danger: str = ""
    namer: str = ""
    """The language model that named it."""


class IssueEntry(Record):
    id: Id = ""
    name: Words
    kind: Kind = "complaint"
    serious: bool = False
    hide: bool = False
    merge_into: Id = ""
    examples: Annotated[tuple[Words, ...], Field(max_length=MAX_EXAMPLES)] = ()
    unlike: Annotated[tuple[Words, ...], Field(max_length=MAX_EXAMPLES, alias="not")] = ()
    note: str = ""
    written: Written = Written()


class Tally(Record):
    """What one run counted, for the next to compare with."""

    day: date
    reviews: NonNegativeInt
    checksum: str
    """Of all the reviews."""
    last_day: date | None = None
    """Of the latest review."""
    counts: dict[str, NonNegativeInt]


class IssueBook(Record):
    format: int = ISSUES_FORMAT
    searched: str = ""
    """A checksum of the complaints among which new issues were last sought."""
    issue: Annotated[tuple[IssueEntry, ...], Field(max_length=MAX_ISSUES)] = ()
    runs: tuple[Tally, ...] = ()
    """The last two that had different reviews."""
