"""What the remote store holds beside files. Anyone who can write there can write these, so no name is trusted."""

from typing import Annotated

from pydantic import Field, PositiveInt

from promptaste.schemas.manifest import Artifact, FileName
from promptaste.schemas.triplets import Record

REMOTE_FORMAT = 2
Checksum = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Stored(Record):
    format: int = REMOTE_FORMAT


class Parcel(Stored):
    """The manifest of a folder, whose files are stored under their checksums."""

    files: dict[FileName, Checksum]


class Pointer(Stored):
    """One move of a domain's `current`."""

    number: PositiveInt
    by_build: bool = False
    """A build can give an earlier version again. Unlike a rollback, that rejects none of the later ones."""


class History(Stored):
    """The same moves in one file, for a store on one machine."""

    moves: tuple[Pointer, ...]


class Pins(Stored):
    """What deployments need."""

    versions: tuple[str, ...] = ()
    inputs: tuple[Artifact, ...] = ()
