"""What the store records about an artifact, and how stages refer to one."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from promptaste.schemas.triplets import Record

STORE_FORMAT = 1
FileName = Annotated[str, Field(pattern=r"^[^/\\:\x00]*[^/\\:\x00. ]$", max_length=200)]
"""A name that stays inside its folder on every system."""


class Artifact(Record):
    """A reference. `key` hashes how the artifact is made, and `digest` what it holds."""

    stage: FileName
    key: FileName
    digest: str


class ArtifactGroup(Record):
    """Artifacts that go to stages together, by name. Each field is an artifact or a list of them."""

    def artifacts(self) -> list[Artifact]:
        return [artifact for _, value in self for artifact in (value if isinstance(value, list) else [value])]


class LexiconInputs(ArtifactGroup):
    aspects: Artifact
    opinions: Artifact
    labelled: list[Artifact] = Field(default_factory=list)
    """Free text with labels, whose aspects are drawn too."""


class Plan(Record):
    """Everything that decides a stage's output."""

    stage: FileName
    version: int
    settings: dict[str, Any]
    inputs: tuple[Artifact, ...] = ()
    revisions: dict[str, str] = Field(default_factory=dict)
    """The models and files that the stage reads, by name."""


class Manifest(Record):
    format: int = STORE_FORMAT
    plan: Plan
    files: dict[FileName, str]
    """Each file's SHA-256."""
    counts: dict[str, int]
    drops: dict[str, int]
    created: datetime
    seconds: float
