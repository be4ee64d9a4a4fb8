"""Each domain's immutable versions, and the pointer to its current one."""

import re
import shlex
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from promptaste.extraction.folder import copy_model, verify
from promptaste.files import atomic_path, write_text
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.model import MODEL_FILE, Decision, Version
from promptaste.schemas.scores import Evaluation
from promptaste.store.home import home, slug

VERSION_FILE = "version.json"
DATA_FILE = "data.parquet"
DATA_CARD_FILE = "data-card.md"


class DamagedPointerError(PromptasteError):
    """The file that names a domain's current version cannot be read."""


class Versions:
    def __init__(self, domain: str) -> None:
        self.domain = domain
        self.root = home() / "domains" / slug(domain)
        self.lock = FileLock(home() / "locks" / f"domain-{slug(domain)}.lock")

    def folder(self, number: int) -> Path:
        return self.root / str(number)

    def all(self) -> list[Version]:
        return _versions_in(self.root)

    def current(self) -> int | None:
        pointer = self.root / "current"
        try:
            return int(pointer.read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            raise DamagedPointerError(
                f"{pointer} is damaged. See `promptaste versions`, and choose the current one with "
                f"`promptaste rollback {shlex.quote(self.domain)} N`."
            ) from None

    def incumbent(self) -> int | None:
        """The version that a new one would displace: the current one or, if that record is lost, the last promoted."""
        try:
            number = self.current()
        except DamagedPointerError:
            number = max((version.number for version in self.all() if version.decision.promoted), default=None)
        return number if number and self.is_intact(number) else None

    def promote(self, number: int) -> None:
        with self.lock:
            if not self.folder(number).is_dir():
                raise PromptasteError(f"{self.domain} has no version {number}. See `promptaste versions`.")
            verify(self.folder(number))
            write_text(self.root / "current", str(number))

    def roll_back(self, number: int | None = None) -> int:
        """Make a version current: by default the last one before the current that was ever promoted."""
        with self.lock:
            if number is None:
                earlier = [v.number for v in self.all() if v.decision.promoted and v.number < (self.current() or 0)]
                if not earlier:
                    raise PromptasteError(f"{self.domain} has no earlier version to go back to.")
                number = earlier[-1]
            self.promote(number)
        return number

    def publish(
        self, model: Artifact, data: Artifact, evaluations: Sequence[Evaluation], decide: Callable[[], Decision]
    ) -> Version:
        """Add a version, unless a whole one has this model. `decide` runs while no other build can move `current`."""
        from promptaste.store.artifacts import ROWS_FILE, folder_of

        with self.lock:
            versions, decision = self.all(), decide()
            version = next((v for v in versions if v.model.digest == model.digest and self.is_intact(v.number)), None)
            if version is None:
                partial = self.root / "partial"
                shutil.rmtree(partial, ignore_errors=True)
                copy_model(folder_of(model), partial)
                with atomic_path(partial / DATA_FILE, private=True) as rows:  # It may hold users' reviews.
                    shutil.copyfile(folder_of(data) / ROWS_FILE, rows)
                shutil.copyfile(folder_of(data) / DATA_CARD_FILE, partial / DATA_CARD_FILE)
                version = Version(
                    number=1 + max((int(folder.name) for folder in _numbered(self.root)), default=0),
                    created=datetime.now(UTC),
                    info=verify(partial),
                    model=model,
                    data=data,
                    evaluations=tuple(evaluations),
                    decision=decision,
                )
                write_text(partial / VERSION_FILE, version.model_dump_json(indent=2))
                partial.rename(self.folder(version.number))
            if decision.promoted:
                self.promote(version.number)
        return version.model_copy(update={"evaluations": tuple(evaluations), "decision": decision})

    def is_intact(self, number: int) -> bool:
        try:
            verify(self.folder(number))
        except PromptasteError:
            return False
        return True


def _numbered(root: Path) -> list[Path]:
    return [path for path in root.glob("*") if path.name.isdecimal()]


def _versions_in(root: Path) -> list[Version]:
    versions = []
    for folder in _numbered(root):
        # One damaged version must not stop builds. Its folder is left alone.
        with suppress(ValidationError, FileNotFoundError, NotADirectoryError):
            versions.append(Version.model_validate_json((folder / VERSION_FILE).read_bytes()))
    return sorted(versions, key=lambda version: version.number)


def built_domains() -> list[str]:
    """Their names as typed for their latest builds."""
    histories = map(_versions_in, sorted(home().glob("domains/*")))
    return [" + ".join(versions[-1].info.domains) for versions in histories if versions]


def locate_model(name: str | PathLike[str]) -> Path:
    if (Path(name) / MODEL_FILE).exists():
        return Path(name)
    pinned = re.fullmatch(r"(.+)@(\d+)", str(name))
    versions = Versions(pinned[1] if pinned else str(name))
    number = int(pinned[2]) if pinned else versions.current()
    if number is not None and versions.folder(number).is_dir():
        return versions.folder(number)
    if versions.all():
        raise PromptasteError(f"{versions.domain} has no {f'version {number}' if pinned else 'current version'}.")
    built = ", ".join(built_domains()) or "none"
    raise PromptasteError(f"{str(name)!r} is neither a model folder nor a domain built earlier (built: {built}).")
