"""Each domain's immutable versions, and the pointer to its current one."""

import re
import shlex
import shutil
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from filelock import FileLock

from promptaste.extraction.folder import copy_model, verify
from promptaste.files import atomic_path, write_text
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.model import GENERAL, MODEL_FILE, Decision, Version
from promptaste.schemas.remote import Pointer
from promptaste.schemas.scores import Evaluation
from promptaste.store.history import succession
from promptaste.store.home import home, slug
from promptaste.store.remote import RemoteError
from promptaste.store.shelves import VERSION_FILE, Shelf, shelf_of, shelves

DATA_FILE = "data.parquet"
DATA_CARD_FILE = "data-card.md"
_PINNED = re.compile(r"(.+)@(\d+)")


class DamagedPointerError(PromptasteError):
    """The file that names a domain's current version cannot be read."""


class Versions:
    def __init__(self, domain: str, shelf: Shelf | None = None) -> None:
        self.domain = domain
        self.shelf = shelf or shelf_of(slug(domain))
        self.lock = FileLock(home() / "locks" / f"domain-{slug(domain)}.lock")

    def folder(self, number: int) -> Path:
        """Where it is on this machine, once it has been loaded, checked or published here."""
        return self.shelf.root / str(number)

    def all(self) -> list[Version]:
        return self.shelf.versions()

    def current(self) -> int | None:
        try:
            return self.shelf.current()
        except ValueError:
            raise DamagedPointerError(
                f"{self.shelf.pointer} is damaged. See `promptaste versions`, and choose the current one with "
                f"`promptaste rollback {shlex.quote(self.domain)} N`."
            ) from None

    def incumbent(self) -> int | None:
        """The version that a new one would displace: the current one or, if that record is lost, the last promoted."""
        try:
            number = self.current()
        except DamagedPointerError:
            number = max((version.number for version in self.all() if version.decision.promoted), default=None)
        return number if number and self.is_intact(number) else None

    def roll_back(self, number: int | None = None) -> int:
        """Make a version current: by default the previous one."""
        with self.lock:
            while True:
                turn = self.shelf.turn()
                chosen = self._earlier() if number is None else number
                self._verify(chosen)
                if self.shelf.point_at(Pointer(number=chosen), turn):
                    return chosen

    def previous(self) -> int | None:
        """What was current before the current one, passing over versions that were rolled back from or are gone."""
        current, present = self.current(), self.shelf.numbers()
        earlier = [number for number in succession(self.shelf.moves()) if number in present and number != current]
        return earlier[-1] if earlier else None

    def _earlier(self) -> int:
        if not (number := self.previous()):
            raise PromptasteError(f"{self.domain} has no earlier version to go back to.")
        return number

    def publish(
        self, model: Artifact, data: Artifact, evaluations: Sequence[Evaluation], decide: Callable[[], Decision]
    ) -> Version:
        """Add a version, unless a whole one has this model.

        No other build on this machine can move `current` while `decide` runs. If one on another does, it runs again.
        """
        with self.lock:
            while True:
                turn, decision = self.shelf.turn(), decide()
                version = self._holding(model) or self._add(model, data, evaluations, decision)
                if not version:
                    continue
                if not decision.promoted or self.shelf.point_at(Pointer(number=version.number, by_build=True), turn):
                    return version.model_copy(update={"evaluations": tuple(evaluations), "decision": decision})

    def _holding(self, model: Artifact) -> Version | None:
        for version in self.all():
            if version.model.digest == model.digest and self.is_intact(version.number):
                self.shelf.mend(version.number)
                return version
        return None

    def _add(
        self, model: Artifact, data: Artifact, evaluations: Sequence[Evaluation], decision: Decision
    ) -> Version | None:
        """None if another machine took its number first."""
        from promptaste.store.artifacts import ROWS_FILE, folder_of

        partial = self.shelf.root / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        copy_model(folder_of(model), partial)
        with atomic_path(partial / DATA_FILE, private=True) as rows:  # It may hold users' reviews.
            shutil.copyfile(folder_of(data) / ROWS_FILE, rows)
        shutil.copyfile(folder_of(data) / DATA_CARD_FILE, partial / DATA_CARD_FILE)
        version = Version(
            number=1 + max(self.shelf.numbers(), default=0),
            created=datetime.now(UTC),
            info=verify(partial),
            model=model,
            data=data,
            evaluations=tuple(evaluations),
            decision=decision,
        )
        write_text(partial / VERSION_FILE, version.model_dump_json(indent=2))
        return version if self.shelf.add(partial, version.number) else None

    def is_intact(self, number: int) -> bool:
        try:
            self._verify(number)
        except RemoteError:
            raise  # It says nothing of the version, and the gate must not take it for a missing one.
        except PromptasteError:
            return False
        return True

    def _verify(self, number: int) -> None:
        if not self.shelf.fetch(number):
            raise PromptasteError(f"{self.domain} has no version {number}. See `promptaste versions`.")
        verify(self.folder(number))


def built_domains() -> list[str]:
    return list(filter(None, map(domain_of, shelves())))


def domain_of(shelf: Shelf) -> str | None:
    """Its name as typed for its latest build."""
    versions = shelf.versions()
    return " + ".join(versions[-1].info.domains) if versions else None


def followed(name: str | PathLike[str]) -> Versions | None:
    """The domain whose current version `name` stands for. A folder or a numbered version follows none."""
    return None if _is_folder(name) or _PINNED.fullmatch(str(name)) else Versions(str(name))


def _is_folder(name: str | PathLike[str]) -> bool:
    return (Path(name) / MODEL_FILE).exists()


def locate_model(name: str | PathLike[str]) -> Path:
    if _is_folder(name):
        return Path(name)
    pinned = _PINNED.fullmatch(str(name))
    versions = Versions(pinned[1] if pinned else str(name))
    number = int(pinned[2]) if pinned else versions.current()
    if number is not None and versions.shelf.fetch(number):
        return versions.folder(number)
    if versions.all():
        raise PromptasteError(f"{versions.domain} has no {f'version {number}' if pinned else 'current version'}.")
    if versions.domain == GENERAL:
        raise PromptasteError(f"This store has no general model yet. `promptaste build {GENERAL}` makes it.")
    built = ", ".join(built_domains()) or "none"
    raise PromptasteError(f"{str(name)!r} is neither a model folder nor a domain built earlier (built: {built}).")
