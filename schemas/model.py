"""The description of a model folder, and of a domain's versions."""

from datetime import datetime

from promptaste.schemas.manifest import Artifact, FileName
from promptaste.schemas.scores import Evaluation
from promptaste.schemas.triplets import Record

MODEL_FORMAT = 2
MODEL_FILE = "promptaste.json"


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


class ModelInfo(Origin):
    format: int = MODEL_FORMAT
    id: FileName
    """The start of the checksum of the graph that extracts. It names the model in reports."""
    threshold: float
    complaint_threshold: float | None = None
    """The chance at which a complaint's score reaches `threshold`. None leaves scores as they are."""
    int8: bool
    files: dict[FileName, str]
    """Each file's SHA-256."""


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
