"""Spans, triplets, remarks, and the texts that carry them."""

from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from promptaste.schemas.marking import marked_runs, notebook_html

Polarity = Literal["POS", "NEG", "NEU"]
POLARITIES: tuple[Polarity, ...] = get_args(Polarity)
OPPOSITE: dict[Polarity, Polarity] = {"POS": "NEG", "NEG": "POS", "NEU": "NEU"}
TRIPLET_COLUMNS = {
    "aspect": str,
    "opinion": str,
    "polarity": str,
    "score": float,
    "aspect_start": int,
    "aspect_end": int,
    "opinion_start": int,
    "opinion_end": int,
}
"""A triplet or a remark as one row of a table."""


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

    def shifted(self, offset: int) -> "Span":
        return Span(text=self.text, start=self.start + offset, end=self.end + offset)

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


class Triplet(Record):
    aspect: Span
    opinion: Span
    polarity: Polarity
    score: float = Field(default=1.0, ge=0, le=1)

    def shifted(self, offset: int) -> "Triplet":
        return self.model_copy(update={"aspect": self.aspect.shifted(offset), "opinion": self.opinion.shifted(offset)})

    def overlaps(self, other: "Triplet") -> bool:
        return self.aspect.overlaps(other.aspect) and self.opinion.overlaps(other.opinion)

    def flat(self) -> tuple[str, str, str, float, int, int, int, int]:
        """The values of `TRIPLET_COLUMNS`."""
        aspect, opinion = self.aspect, self.opinion
        return (
            aspect.text,
            opinion.text,
            self.polarity,
            self.score,
            aspect.start,
            aspect.end,
            opinion.start,
            opinion.end,
        )


class Remark(Record):
    """An opinion whose aspect the sentence does not name, as in "It broke in a week"."""

    opinion: Span
    polarity: Polarity
    score: float = Field(default=1.0, ge=0, le=1)

    def shifted(self, offset: int) -> "Remark":
        return self.model_copy(update={"opinion": self.opinion.shifted(offset)})

    def flat(self) -> tuple[str, str, str, float, int, int, int, int]:
        """The values of `TRIPLET_COLUMNS`, with an empty aspect at the opinion's start."""
        opinion = self.opinion
        return "", opinion.text, self.polarity, self.score, opinion.start, opinion.start, opinion.start, opinion.end


Finding = Triplet | Remark


class Labelled(Record):
    """A text with what was found in it."""

    text: str
    triplets: tuple[Triplet, ...] = ()
    remarks: tuple[Remark, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.triplets, *self.remarks)

    def _repr_html_(self) -> str:
        aspects = [(t.aspect.start, t.aspect.end, "aspect") for t in self.triplets]
        opinions = [(f.opinion.start, f.opinion.end, f.polarity) for f in self.findings]
        listed = (", ".join(filter(None, finding.flat()[:3])) for finding in self.findings)
        return notebook_html(marked_runs(self.text, [*aspects, *opinions]), " \u00b7 ".join(listed) or "No findings")


class Example(Labelled):
    """One labelled text: a row of a data set or of a gold file."""

    unsure: tuple[Span, ...] = ()
    """Words that may or may not be opinions. Training neither rewards nor punishes their edges."""
    stage: str = ""
    """The stage that made the row."""
    kernels: tuple[str, ...] = ()

    @property
    def spans(self) -> tuple[Span, ...]:
        return (*(t.aspect for t in self.triplets), *(f.opinion for f in self.findings), *self.unsure)

    @model_validator(mode="after")
    def _spans_are_slices(self) -> Self:
        for span in self.spans:
            if not span.start < span.end <= len(self.text):
                raise ValueError(f"span {span.start}:{span.end} is not within a text of {len(self.text)} characters")
            if (found := self.text[span.start : span.end]) != span.text:
                raise ValueError(f"span {span.start}:{span.end} should read {span.text!r}, but reads {found!r}")
        return self


class Result(Labelled):
    """What an extractor found in one text."""

    status: Literal["extracted", "empty", "skipped"] = "extracted"
    reason: str | None = None
    """Why the text is empty or was skipped."""
    english: bool = True
    """False if the text is in another language. It then has no findings."""


class Results(list[Result]):
    """A list that a notebook shows as marked text."""

    SHOWN = 50

    def _repr_html_(self) -> str:
        more = f"<p>And {len(self) - self.SHOWN:,} more.</p>" if len(self) > self.SHOWN else ""
        return "".join(result._repr_html_() for result in self[: self.SHOWN]) + more
