"""The config file of `promptaste deploy`, and what its runs tell each other."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from promptaste.schemas.triplets import Record

CPU_POOL, CUDA_POOL = "cpu", "cuda"
ColumnRole = Literal["open", "likes", "dislikes", "suggestions"]
"""What a text column's question asks for."""


class ReportConfig(Record):
    out: Path
    file: Path | None = None
    """The domain's reviews, unless given."""
    model: str | None = None
    """A version such as `hotel@3`, or a folder. The domain's current version, unless given."""
    device: Literal["cpu", "cuda"] = "cpu"
    """What reads the reviews, on the workers of the cuda pool."""
    date_column: str | None = None
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    by: tuple[str, ...] = ()
    topic_map: Path | None = None
    rating_column: str | None = None
    themes: Path | None = None
    issues: Path | None = None
    namer: Path | None = None
    title: str | None = None
    column_roles: dict[str, ColumnRole] = Field(default_factory=dict)
    rating_scale: str | None = None
    keep_personal: bool = False


class DomainConfig(Record):
    name: str
    recipe: str = "default"
    cron: str | None = None
    timezone: str = "UTC"
    reviews: Path | None = None
    text_columns: tuple[str, ...] = ()
    gold: tuple[str, ...] = ()
    tolerance: NonNegativeFloat = 0.0
    """How many points of F1 a new version may lose and still become current."""
    report: ReportConfig | None = None


class PoolConfig(Record):
    device: Literal["cuda", "cpu"] = "cuda"
    worker_timeout: PositiveFloat = 600
    """Seconds that a stage waits while the pool has no worker."""


class Piece(Record):
    """One artifact for the cuda pool to make."""

    stage: str
    arguments: str
    """As JSON."""
    key: str
    title: str


class ServiceConfig(Record):
    name: str = ""
    """Tells this config's deployments from others on the server. `load_config` fills in the file's path."""
    domains: tuple[DomainConfig, ...] = ()
    cuda_pool: PoolConfig = PoolConfig()
    silent_seconds: Annotated[int, Field(ge=60)] = 180
    """A run that sends no heartbeat for this long is marked as crashed."""
