"""What prompting finds out about a domain."""

from pydantic import Field

from promptaste.schemas.triplets import Polarity, Record


class Aspect(Record):
    text: str = Field(min_length=1)
    polarity: Polarity
    """The polarity of the hint in the prompt."""
    probability: float = Field(ge=0, le=1)
    whole: bool = False
    """It is no aspect, but a word for the thing under review."""


class Opinion(Record):
    text: str = Field(min_length=1)
    aspect: str
    polarity: Polarity
    slot: str
    """The name of the prompt, by which kernels ask for it."""
    score: float
    """The contrastive log probability, before temperature and softmax."""


class Draft(Record):
    text: str
    prompt: str
