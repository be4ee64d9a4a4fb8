"""Where a domain's versions and the pointer to its current one lie: on this machine, or in the remote store."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from filelock import FileLock
from pydantic import ValidationError

from promptaste.files import write_text
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.model import Version
from promptaste.schemas.remote import REMOTE_FORMAT, History, Parcel, Pointer
from promptaste.store import parcels, remote
from promptaste.store.home import home

VERSION_FILE = "version.json"
HISTORY_FILE = "history.json"


class Shelf(Protocol):
    root: Path
    """The folder of the versions that are on this machine."""
    pointer: str
    """Where `current` is recorded, for messages."""

    def address(self, number: int) -> str:
        """Where a version is recorded, for messages."""

    def numbers(self) -> list[int]:
        """Those that are taken, by damaged versions too."""

    def versions(self) -> list[Version]:
        """In order. One damaged version must not stop builds, so it is passed over and left alone."""

    def current(self) -> int | None:
        """Raises ValueError if the record is damaged."""

    def moves(self) -> list[Pointer]:
        """Those of `current` that can be read, in order."""

    def turn(self) -> int:
        """Grows whenever another machine moves `current`."""

    def point_at(self, move: Pointer, turn: int) -> bool:
        """Move `current`, unless that turn is over."""

    def add(self, folder: Path, number: int) -> bool:
        """Take over the folder, unless the number is taken."""

    def fetch(self, number: int) -> bool:
        """Have the version under `root`, if there is one."""

    def mend(self, number: int) -> None:
        """Make other machines' way to a version whole, from the whole copy under `root`."""


def shelf_of(slug: str) -> Shelf:
    store = remote.configured()
    return RemoteShelf(store, slug) if store else LocalShelf(slug)


def shelves() -> list[Shelf]:
    if not (store := remote.configured()):
        return local_shelves()
    return [RemoteShelf(store, slug) for slug in sorted({name.split("/")[1] for name in store.sizes("domains")})]


def local_shelves() -> list[Shelf]:
    return [LocalShelf(folder.name) for folder in sorted(home().glob("domains/*"))]


class LocalShelf:
    """Writers hold the domain's lock, so no turn is ever lost."""

    def __init__(self, slug: str) -> None:
        self.root = home() / "domains" / slug
        self.pointer = str(self.root / "current")

    def address(self, number: int) -> str:
        return str(self.root / str(number))

    def numbers(self) -> list[int]:
        return sorted(int(path.name) for path in self.root.glob("*") if path.name.isdecimal())

    def versions(self) -> list[Version]:
        versions = []
        for number in self.numbers():
            with suppress(ValidationError, FileNotFoundError, NotADirectoryError):
                versions.append(Version.model_validate_json((self.root / str(number) / VERSION_FILE).read_bytes()))
        return versions

    def current(self) -> int | None:
        try:
            return int(Path(self.pointer).read_bytes())
        except FileNotFoundError:
            return None

    def moves(self) -> list[Pointer]:
        current = None
        with suppress(ValueError):
            current = self.current()
        moves = self._recorded_moves() or self._promotions_before(current)
        # `current` has the last word: a writer can die between the two files, and earlier releases write only that.
        if current and not (moves and moves[-1].number == current):
            moves.append(Pointer(number=current))
        return moves

    def _recorded_moves(self) -> list[Pointer]:
        path = self.root / HISTORY_FILE
        try:
            values = json.loads(path.read_bytes())
            if values["format"] > REMOTE_FORMAT:
                raise PromptasteError(f"{path} was written by a newer PromptASTE. Upgrade to read it.")
            return list(History.model_validate(values).moves)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return []

    def _promotions_before(self, current: int | None) -> list[Pointer]:
        """The best guess at a history that is missing or damaged."""
        promoted = (version.number for version in self.versions() if version.decision.promoted)
        return [Pointer(number=number) for number in promoted if current is None or number < current]

    def turn(self) -> int:
        return 0

    def point_at(self, move: Pointer, turn: int) -> bool:
        write_text(self.root / HISTORY_FILE, History(moves=(*self.moves(), move)).model_dump_json())
        write_text(Path(self.pointer), str(move.number))
        return True

    def add(self, folder: Path, number: int) -> bool:
        folder.rename(self.root / str(number))
        return True

    def fetch(self, number: int) -> bool:
        return (self.root / str(number)).is_dir()

    def mend(self, number: int) -> None:
        pass


class RemoteShelf:
    """`current` is the last of a series of numbered records. None is ever rewritten, so one writer wins each turn."""

    def __init__(self, store: remote.Remote, slug: str) -> None:
        self.store, self.name = store, f"domains/{slug}"
        self.root = store.cache / self.name
        self.pointer = f"{store.url}/{self.name}/current"
        self._lock = FileLock(home() / "locks" / f"copies-{slug}.lock")

    def address(self, number: int) -> str:
        return f"{self.store.url}/{self.name}/{number}{remote.MARK}"

    def numbers(self) -> list[int]:
        return self.store.numbers(self.name)

    def versions(self) -> list[Version]:
        versions = []
        for number in self.numbers():
            with suppress(ValidationError):
                copy = self.root / str(number) / VERSION_FILE
                content = parcels.read_file(self.store, f"{self.name}/{number}", VERSION_FILE, copy)
                versions.append(Version.model_validate_json(content).model_copy(update={"number": number}))
        return versions

    def current(self) -> int | None:
        if not (turn := self.turn()):
            return None
        if not (pointer := self.store.read(f"{self.name}/current/{turn}", Pointer)):
            raise ValueError(turn)
        return pointer.number

    def moves(self) -> list[Pointer]:
        turns = self.store.numbers(f"{self.name}/current")
        return list(filter(None, (self.store.read(f"{self.name}/current/{turn}", Pointer) for turn in turns)))

    def turn(self) -> int:
        return max(self.store.numbers(f"{self.name}/current"), default=0)

    def point_at(self, move: Pointer, turn: int) -> bool:
        self.store.probe()  # A rollback is no run, so nothing has done so yet.
        return self.store.create(f"{self.name}/current/{turn + 1}", move)

    def add(self, folder: Path, number: int) -> bool:
        if not self.store.create(f"{self.name}/{number}", parcels.send(self.store, sorted(folder.iterdir()))):
            return False
        with self._lock:
            shutil.rmtree(self.root / str(number), ignore_errors=True)
            folder.rename(self.root / str(number))
        return True

    def fetch(self, number: int) -> bool:
        if not (parcel := self.store.read(f"{self.name}/{number}", Parcel)):
            return False
        folder = self.root / str(number)
        with self._lock:
            if not parcels.is_in(parcel, folder) and not parcels.receive(self.store, parcel, folder):
                raise PromptasteError(
                    f"{self.store.url}/{self.name}/{number} has a damaged file. Build it again, or roll back."
                )
        return True

    def mend(self, number: int) -> None:
        if parcel := self.store.read(f"{self.name}/{number}", Parcel):
            parcels.send(self.store, (self.root / str(number) / name for name in parcel.files))
