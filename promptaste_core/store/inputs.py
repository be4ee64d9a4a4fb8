"""Users' files as artifacts, which is how they reach machines that cannot see them."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from promptaste.extraction.folder import read_info
from promptaste.files import sha256
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Artifact, Plan
from promptaste.schemas.model import MODEL_FILE
from promptaste.store import artifacts

STAGE = "input"
LONGEST_NAME = 60


def keep(files: Iterable[Path]) -> Artifact:
    """The files of one folder."""
    named = {_portable(path.name): path for path in files}

    def copy(out: artifacts.Output) -> None:
        for name, path in named.items():
            shutil.copyfile(path, out.folder / name)

    checksums = {name: sha256(path) for name, path in named.items()}
    return artifacts.make(Plan(stage=STAGE, version=1, settings={}, revisions=checksums), copy)


def keep_model(folder: Path) -> Artifact:
    return keep(folder / name for name in (MODEL_FILE, *read_info(folder).files))


def folder_of(kept: Artifact) -> Path:
    if not artifacts.require(kept):
        raise PromptasteError(
            "A file of the config is missing from this worker's remote store, or damaged. "
            "Run `promptaste deploy` again, with the same PROMPTASTE_REMOTE as the workers."
        )
    return artifacts.folder_of(kept)


def file_of(kept: Artifact) -> Path:
    folder = folder_of(kept)
    return folder / next(iter(artifacts.read_manifest(folder).files))


def _portable(name: str) -> str:
    """It keeps the suffixes, which tell a file's format."""
    name = re.sub(r"[\\:]|[. ]$", "_", name.encode(errors="replace").decode()[-LONGEST_NAME:])
    return f"_{name}" if name.casefold() == artifacts.MANIFEST_FILE else name
