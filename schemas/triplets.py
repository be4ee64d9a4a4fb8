"""Spans, findings, and the texts that carry them."""

from collections.abc import Callable, Iterable
from operator import not_
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, model_validator

from promptaste.schemas.marking import marked_runs, notebook_html

Polarity = Literal["POS", "NEG", "NEU"]
POLARITIES: tuple[Polarity, ...] = get_args(Polarity)
OPPOSITE: dict[Polarity, Polarity] = {"POS": "NEG", "NEG": "POS", "NEU": "NEU"}


class Record(BaseModel):
    """An immutable value that refuses unknown fields. Its errors go to logs, so they do not quote the input."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class Span(Record):
    """The characters `start` to `end` (exclusive) of a text."""

    text: str
    start: int = Field(ge=0)
    end: int

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Span":
        return cls(text=text[start:end], start=start, end=end)

    def __bool__(self) -> bool:
        return self.end > self.start

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


NO_ASPECT = Span(text="", start=0, end=0)


class FindingRow(NamedTuple):
    """A finding as a row of a table. A remark has an empty aspect at its opinion's start."""

    aspect: str
    opinion: str
    polarity: str
    score: float
    aspect_start: int
    aspect_end: int
    opinion_start: int
    opinion_end: int


class Finding(Record):
    """An opinion. With an aspect it is a *triplet*, and with none a *remark*, as in "It broke in a week"."""

    aspect: Span = Field(default=NO_ASPECT, exclude_if=not_)
    opinion: Span
    polarity: Polarity
    score: float = Field(default=1.0, ge=0, le=1)

    @property
    def spans(self) -> tuple[Span, ...]:
        return (self.aspect, self.opinion) if self.aspect else (self.opinion,)

    @property
    def summary(self) -> str:
        return ", ".join([*(span.text for span in self.spans), self.polarity])

    def moved(self, move: Callable[[Span], Span]) -> "Finding":
        return self.model_copy(update={"aspect": self.aspect and move(self.aspect), "opinion": move(self.opinion)})

    def overlaps(self, other: "Finding") -> bool:
        return self.aspect.overlaps(other.aspect) and self.opinion.overlaps(other.opinion)

    def row(self) -> FindingRow:
        aspect, opinion = self.aspect, self.opinion
        start, end = (aspect.start, aspect.end) if aspect else (opinion.start, opinion.start)
        return FindingRow(aspect.text, opinion.text, self.polarity, self.score, start, end, opinion.start, opinion.end)


class Unstored(NamedTuple):
    """Marks a list whose items are stored without this field."""

    field: str


class Labelled(Record):
    """A text with what was found in it."""

    text: str
    triplets: tuple[Finding, ...] = ()
    remarks: Annotated[tuple[Finding, ...], Unstored("aspect")] = ()

    @classmethod
    def of(cls, text: str, findings: Iterable[Finding], **others: Any) -> Self:
        found = [(finding, bool(finding.aspect)) for finding in findings]
        triplets, remarks = tuple(f for f, named in found if named), tuple(f for f, named in found if not named)
        return cls(text=text, triplets=triplets, remarks=remarks, **others)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.triplets, *self.remarks)

    def _repr_html_(self) -> str:
        aspects = [(t.aspect.start, t.aspect.end, "aspect") for t in self.triplets]
        opinions = [(f.opinion.start, f.opinion.end, f.polarity) for f in self.findings]
        listed = " \u00b7 ".join(finding.summary for finding in self.findings)
        return notebook_html(marked_runs(self.text, [*aspects, *opinions]), listed or "No findings")


class Example(Labelled):
    """One labelled text: a row of a data set or of a gold file."""

    unsure: tuple[Span, ...] = ()
    """Words that may or may not be opinions. Training neither rewards nor punishes their edges."""
    stage: str = ""
    """The stage that made the row."""
    kernels: tuple[str, ...] = ()

    @property
    def spans(self) -> tuple[Span, ...]:
        return (*(span for finding in self.findings for span in finding.spans), *self.unsure)

    def with_findings(self, findings: Iterable[Finding], **changes: Any) -> "Example":
        kept: dict[str, Any] = {"text": self.text, "unsure": self.unsure, "stage": self.stage, "kernels": self.kernels}
        return Example.of(findings=findings, **kept | changes)

    @model_validator(mode="after")
    def _spans_are_slices(self) -> Self:
        for span in self.spans:
            if not span.start < span.end <= len(self.text):
                raise ValueError(f"span {span.start}:{span.end} is not within a text of {len(self.text)} characters")
            if (found := self.text[span.start : span.end]) != span.text:
                raise ValueError(f"span {span.start}:{span.end} should read {span.text!r}, but reads {found!r}")
        return self


class Sentence(NamedTuple):
    start: int
    end: int
    language: str


class Result(Labelled):
    """What an extractor found in one text."""

    status: Literal["extracted", "empty", "skipped"] = "extracted"
    reason: str | None = None
    """Why the text is empty or was skipped."""
    english: bool = True
    """False if the text is in another language. It then has no findings."""
    sentences: SkipValidation[tuple[Sentence, ...]] = Field(default=(), exclude=True, repr=False)


class Results(list[Result]):
    """A list that a notebook shows as marked text."""

    SHOWN = 50

    def _repr_html_(self) -> str:
        more = f"<p>And {len(self) - self.SHOWN:,} more.</p>" if len(self) > self.SHOWN else ""
        return "".join(result._repr_html_() for result in self[: self.SHOWN]) + more
