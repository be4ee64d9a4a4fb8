"""Reviews with their complaints marked: a JSON object a line, with `text` and `complaints` as `start` and `end`."""

import re
from typing import Self

from pydantic import BaseModel, ValidationError, model_validator

from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import Span


class _Clause(BaseModel):
    start: int
    end: int


class MarkedReview(BaseModel):
    """Other fields are passed over."""

    text: str
    complaints: list[_Clause]

    @model_validator(mode="after")
    def _within_the_text(self) -> Self:
        for clause in self.complaints:
            if not 0 <= clause.start < clause.end <= len(self.text):
                raise ValueError(f"{clause.start}:{clause.end} is not within a text of {len(self.text)} characters")
        return self

    @property
    def spans(self) -> list[Span]:
        return [Span.of(self.text, clause.start, clause.end) for clause in self.complaints]


def parse_complaints(content: str, source: str) -> list[MarkedReview]:
    reviews = []
    for number, line in enumerate(re.split(r"\r\n?|\n", content), start=1):
        try:
            if line.strip():
                reviews.append(MarkedReview.model_validate_json(line))
        except ValidationError as error:
            problem = error.errors()[0]
            raise PromptasteError(
                f"{source}, line {number}: {' '.join([*map(str, problem['loc']), problem['msg']])}. "
                'Expected: {"text": "...", "complaints": [{"start": 0, "end": 9}]}'
            ) from None
    return reviews
