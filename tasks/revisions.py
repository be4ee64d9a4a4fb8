"""The revisions of the models and files that settings name."""

from pathlib import Path

from pydantic import BaseModel

from promptaste.files import sha256
from promptaste.lm import hub
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.sources import Source, sources_of
from promptaste.text import syntax


def revisions_of(settings: BaseModel) -> dict[str, str]:
    """By name. One that cannot be had is an error."""
    return {name: _revision(kind, name) for kind, name in sources_of(settings)}


def _revision(kind: Source, name: str) -> str:
    if kind is Source.HUB_MODEL:
        return hub.revision(name)
    if kind is Source.PIPELINE:
        return sha256(syntax.locate(name) / "meta.json")
    if not Path(name).is_file():
        raise PromptasteError(f'There are no GloVe vectors at {name}. Set parser.glove to a file, or to "".')
    return sha256(Path(name))
