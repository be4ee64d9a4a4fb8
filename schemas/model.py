"""The description of a model folder, and of a domain's versions."""

from datetime import datetime
from typing import Any

from pydantic import model_validator

from promptaste.schemas.manifest import Artifact, FileName
from promptaste.schemas.scores import Evaluation
from promptaste.schemas.triplets import Record

MODEL_FORMAT = 3
MODEL_FILE = "promptaste.json"
GENERAL = "general"
"""The name of the model that knows no domain."""


def with_odds(chance: Any, factor: Any) -> Any:
    return chance * factor / (chance * factor + 1 - chance)


class Policy(Record):
    """How the network's chances become scores, and which of those are reported."""

    threshold: float
    complaint_odds: float = 1.0
    """The factor on the odds of a complaint."""
    tone_weight: float = 0.0
    """The log odds that praise loses in a wholly negative review."""

    @classmethod
    def of(cls, threshold: float, complaint_threshold: float | None, tone_weight: float) -> "Policy":
        """A complaint of the chance `complaint_threshold` gets the score `threshold`."""
        chance = complaint_threshold
        odds = threshold * (1 - chance) / (chance * max(1 - threshold, 1e-6)) if chance else 1.0
        return cls(threshold=threshold, complaint_odds=odds, tone_weight=tone_weight)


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
        """Formats 1 and 2 state thresholds in place of a policy. One for complaints came with a tone weight of 4."""
        if isinstance(values, dict) and "threshold" in values:
            values = dict(values)
            complaints = values.pop("complaint_threshold", None)
            values["policy"] = Policy.of(values.pop("threshold"), complaints, 4.0 if complaints else 0.0)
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
