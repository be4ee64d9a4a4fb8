"""The description of a model folder, and of a domain's versions."""

import math
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import Field, PositiveFloat, model_validator

from promptaste.schemas.manifest import Artifact, FileName
from promptaste.schemas.scores import Evaluation
from promptaste.schemas.triplets import Record

MODEL_FORMAT = 4
MODEL_FILE = "promptaste.json"
GENERAL = "general"
"""The name of the model that knows no domain."""


class Weights(Record):
    """A score's log odds are the sum of these, each times what it names. The defaults leave a chance as it is."""

    bias: float = 0.0
    chance: PositiveFloat = 1.0
    """On the log odds that the network gives."""
    unhappy_review: float = 0.0
    """On how far complaints outweigh praise, from 0 to 1. The next is on the reverse."""
    happy_review: float = 0.0
    unhappy_sentence: float = 0.0
    happy_sentence: float = 0.0


class Scoring(Record):
    """How the network's chances become scores."""

    complaint: Weights = Weights()
    praise: Weights = Weights()
    least_chance: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """A word to which the network gives less is no opinion, whatever the tone."""


class Policy(Scoring):
    threshold: float
    """The score from which a finding is reported."""

    def with_complaints_from(self, score: float | None) -> Self:
        """A complaint that had this score gets the threshold as its score."""
        if not score:
            return self
        odds = self.threshold * (1 - score) / (score * max(1 - self.threshold, 1e-6))
        complaint = self.complaint.model_copy(update={"bias": self.complaint.bias + math.log(odds)})
        return self.model_copy(update={"complaint": complaint})


class Origin(Record):
    domains: tuple[str, ...]
    recipe: str
    seed: int
    labelled_texts: int
    """How many texts with the user's labels it was trained on."""
    review_sentences: int = 0
    """How many sentences of the user's own reviews it learned from."""
    sources: dict[str, str]
    """The revision of each model and file that went into it."""

    @property
    def is_general(self) -> bool:
        return self.domains == (GENERAL,)


class ModelInfo(Origin):
    format: int = MODEL_FORMAT
    id: FileName
    """The start of the checksum of the graph that extracts. It names the model in reports."""
    policy: Policy
    int8: bool
    files: dict[FileName, str]
    """Each file's SHA-256."""

    @model_validator(mode="before")
    @classmethod
    def _from_earlier_formats(cls, values: Any) -> Any:
        """Formats 1 and 2 state thresholds in place of a policy, and format 3 has two of its weights by other names."""
        if not isinstance(values, dict) or values.get("format", MODEL_FORMAT) > 3:
            return values
        values = dict(values)
        if "threshold" in values:
            complaints = values.pop("complaint_threshold", None)
            praise = Weights(unhappy_review=-4 if complaints else 0)
            values["policy"] = Policy(threshold=values.pop("threshold"), praise=praise).with_complaints_from(complaints)
        elif "complaint_odds" in (stored := values.get("policy", ())):
            complaint = Weights(bias=math.log(stored["complaint_odds"]))
            praise = Weights(unhappy_review=-stored["tone_weight"])
            values["policy"] = Policy(threshold=stored["threshold"], complaint=complaint, praise=praise)
        return values


class Decision(Record):
    promoted: bool
    reasons: tuple[str, ...]

    @property
    def failures(self) -> list[str]:
        return [reason for reason in self.reasons if reason.startswith("Failed")]


class Version(Record):
    """One build of a domain. It never changes, and its folder needs nothing else in the store."""

    format: int = MODEL_FORMAT
    number: int
    created: datetime
    info: ModelInfo
    model: Artifact
    data: Artifact
    evaluations: tuple[Evaluation, ...]
    decision: Decision
