"""Removing what no kept version, pinned report or running build needs."""

import json
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from promptaste.files import is_locked, write_text
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.model import Version
from promptaste.schemas.remote import Pins
from promptaste.store import remote, remote_leases, remote_pruning
from promptaste.store.artifacts import MARKS, intact_manifest, lineage, lock_of, mark_of
from promptaste.store.home import home
from promptaste.store.parcels import ARRIVING
from promptaste.store.retention import sort_versions
from promptaste.store.shelves import local_shelves

PINS_FILE = "pins.json"
REMOTE_PINS = "pins"
TRASH = ".promptaste-trash"
_KEY = re.compile("[0-9a-f]{32}")
_MEMORY = re.compile(r"[0-9a-f]{12}-\d+-[\w.-]+\.sqlite(-journal)?")


def _store_lock() -> FileLock:
    return FileLock(home() / "locks" / "store.lock")


@contextmanager
def lease() -> Iterator[None]:
    """Keep pruning away for as long as this process is in the block, or alive."""
    path, store = home() / "leases" / uuid.uuid4().hex, remote.configured()
    held = FileLock(path)
    with _store_lock():
        held.acquire()
    try:
        with remote_leases.using(store) if store else nullcontext():
            yield
    finally:
        held.release()
        path.unlink(missing_ok=True)


def pin(folders: Iterable[Path], inputs: Iterable[Artifact] = ()) -> None:
    """Record the versions that scheduled reports use, and the files that were sent to a remote store for runs."""
    inside = sorted(str(folder.relative_to(_root())) for folder in folders if folder.is_relative_to(_root()))
    if store := remote.configured():
        store.write(REMOTE_PINS, Pins(versions=tuple(Path(name).as_posix() for name in inside), inputs=tuple(inputs)))
    else:
        write_text(home() / PINS_FILE, json.dumps(inside))


def prune(keep: int, dry_run: bool) -> list[tuple[Path | str, int]]:
    """Each removed path with its bytes. A domain keeps its current, previous, pinned and last `keep` versions."""
    store = remote.configured()
    with _store_lock(), remote_leases.alone(store) if store else nullcontext():
        leases = _named(_KEY, "leases/*")
        if any(map(is_locked, leases)):
            raise PromptasteError(remote_leases.BUSY)
        pins = _remote_pins(store) if store else _pins()
        versions = sort_versions(keep, {_root() / name for name in pins.versions})
        needed = _keys(versions.kept, pins.inputs)
        here = [folder for folder in versions.dropped if folder.exists()]
        here += _unneeded_with_remote(versions.kept, needed) if store else _unneeded(versions.kept, needed)
        removed: list[tuple[Path | str, int]] = [(path, _size(path)) for path in here]
        if not dry_run:
            for path in leases:
                path.unlink(missing_ok=True)
            _remove(here)
            _remove_spent_marks()
        if store:
            removed += remote_pruning.prune(store, versions.dropped, needed, dry_run)
    return removed


def _remove(paths: Iterable[Path]) -> None:
    """By a rename first, so that a prune that is cut short leaves nothing half there."""
    trash = home() / TRASH
    shutil.rmtree(trash, ignore_errors=True)
    for path in paths:
        trash.mkdir()
        path.rename(trash / path.name)
        shutil.rmtree(trash)


def _remove_spent_marks() -> None:
    present = {folder.name for folder in _named(_KEY, "artifacts/*/*")}
    for mark in home().glob(f"{MARKS}/*{remote.MARK}"):
        if mark.stem not in present:
            mark.unlink()


def _root() -> Path:
    """The folder that holds `domains`."""
    store = remote.configured()
    return store.cache if store else home()


def _keys(versions: Iterable[Version], inputs: Iterable[Artifact] = ()) -> set[str]:
    made = [artifact for version in versions for artifact in (version.model, version.data)]
    return {*lineage(*made), *(artifact.key for artifact in inputs)}


def _unneeded_with_remote(kept: Iterable[Version], needed: set[str]) -> Iterator[Path]:
    """Versions that were built here with no remote store are no copies, so they stay, with what made them."""
    own = [version for shelf in local_shelves() for version in shelf.versions()]
    yield from home().glob(f"artifacts/*/.*{ARRIVING}")  # What killed downloads left.
    yield from _unneeded([*kept, *own], needed | _keys(own))


def _unneeded(kept: Iterable[Version], needed: set[str]) -> Iterator[Path]:
    """The store may share its folder with the user's own, so only what bears the store's marks is listed."""
    for folder in _named(_KEY, "artifacts/*/*"):
        if folder.name not in needed and (_is_marked(folder.name) or intact_manifest(folder)):
            yield folder
    yield from (folder for folder in _named(_KEY, "work/*") if _is_marked(folder.name))
    models = {version.info.id for version in kept}
    yield from (path for path in _named(_MEMORY, "extractions/*") if path.name.partition("-")[0] not in models)


def _is_marked(key: str) -> bool:
    """What earlier releases made has only its lock file to show."""
    return mark_of(key).exists() or lock_of(key).exists()


def _named(name: re.Pattern[str], where: str) -> list[Path]:
    return [path for path in sorted(home().glob(where)) if name.fullmatch(path.name)]


def _pins() -> Pins:
    path = home() / PINS_FILE
    try:
        return Pins(versions=TypeAdapter(tuple[str, ...]).validate_json(path.read_bytes()))
    except FileNotFoundError:
        return Pins()
    except ValidationError:
        raise _damaged_pins(path) from None


def _remote_pins(store: remote.Remote) -> Pins:
    pins = store.read(REMOTE_PINS, Pins)
    if pins is None and store.modified(REMOTE_PINS):
        raise _damaged_pins(f"{store.url}/{REMOTE_PINS}{remote.MARK}")
    return pins or Pins()


def _damaged_pins(where: object) -> PromptasteError:
    return PromptasteError(
        f"{where} is damaged, so nothing was pruned. Run `promptaste deploy` again, "
        "or delete the file if no report pins a version."
    )


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
