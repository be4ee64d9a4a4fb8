"""What the store records about an artifact, and how stages refer to one."""

from datetime import datetime
from typing import Any

from pydantic import Field

from promptaste.schemas.triplets import Record

STORE_FORMAT = 1


class Artifact(Record):
    """A reference. `key` hashes how the artifact is made, and `digest` what it holds."""

    stage: str
    key: str
    digest: str


class Plan(Record):
    """Everything that decides a stage's output."""

    stage: str
    version: int
    settings: dict[str, Any]
    inputs: tuple[Artifact, ...] = ()
    revisions: dict[str, str] = Field(default_factory=dict)
    """The models and files that the stage reads, by name."""


class Manifest(Record):
    format: int = STORE_FORMAT
    plan: Plan
    files: dict[str, str]
    """Each file's SHA-256."""
    counts: dict[str, int]
    drops: dict[str, int]
    created: datetime
    seconds: float
