"""Settings that name something outside the recipe. A cache key holds the revision of each."""

from collections.abc import Iterator
from enum import Enum
from typing import Annotated

from pydantic import BaseModel


class Source(Enum):
    HUB_MODEL = "a Hugging Face model or folder"
    PIPELINE = "a spaCy pipeline, by name or folder"
    VECTORS = "a file of word vectors"


HubModel = Annotated[str, Source.HUB_MODEL]
Pipeline = Annotated[str, Source.PIPELINE]
Vectors = Annotated[str, Source.VECTORS]


def sources_of(settings: BaseModel) -> Iterator[tuple[Source, str]]:
    """At any depth. An empty name stands for none."""
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if isinstance(value, BaseModel):
            yield from sources_of(value)
        elif value:
            yield from ((kind, value) for kind in field.metadata if isinstance(kind, Source))
