"""Removing what no kept version, pinned report or running build needs."""

import json
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from promptaste.files import is_locked, write_text
from promptaste.schemas.errors import PromptasteError
from promptaste.store.artifacts import intact_manifest, lineage, lock_of
from promptaste.store.home import home
from promptaste.store.versions import Versions, built_domains

PINS_FILE = "pins.json"
TRASH = ".promptaste-trash"
_KEY = re.compile("[0-9a-f]{32}")
_MEMORY = re.compile(r"[0-9a-f]{12}-\d+-\w+-[\d.]+\.sqlite(-journal)?")


def _store_lock() -> FileLock:
    return FileLock(home() / "locks" / "store.lock")


@contextmanager
def lease() -> Iterator[None]:
    """Keep pruning away for as long as this process is in the block, or alive."""
    path = home() / "leases" / uuid.uuid4().hex
    held = FileLock(path)
    with _store_lock():
        held.acquire()
    try:
        yield
    finally:
        held.release()
        path.unlink(missing_ok=True)


def pin(folders: Iterable[Path]) -> None:
    """Record the versions that scheduled reports use."""
    inside = sorted(str(folder.relative_to(home())) for folder in folders if folder.is_relative_to(home()))
    write_text(home() / PINS_FILE, json.dumps(inside))


def prune(keep: int, dry_run: bool) -> list[tuple[Path, int]]:
    """Each removed path with its bytes. Every domain keeps its current version, its last `keep`, and pinned ones."""
    with _store_lock():
        leases = _named(_KEY, "leases/*")
        if any(map(is_locked, leases)):
            raise PromptasteError(
                "A build or report is using the store, so nothing was pruned. Try again when it ends."
            )
        removed = [(path, _size(path)) for path in _unneeded(keep)]
        if not dry_run:
            for path in leases:
                path.unlink(missing_ok=True)
            _remove(path for path, _ in removed)
    return removed


def _remove(paths: Iterable[Path]) -> None:
    """By a rename first, so that a prune that is cut short leaves nothing half there."""
    trash = home() / TRASH
    shutil.rmtree(trash, ignore_errors=True)
    for path in paths:
        trash.mkdir()
        path.rename(trash / path.name)
        shutil.rmtree(trash)


def _unneeded(keep: int) -> Iterator[Path]:
    """The store may share its folder with the user's own, so only what bears the store's marks is listed."""
    pins, kept = _pins(), []
    for versions in map(Versions, built_domains()):
        current = versions.current()
        for age, version in enumerate(reversed(versions.all())):
            folder = versions.folder(version.number)
            if age < keep or version.number == current or folder in pins:
                kept.append(version)
            else:
                yield folder
    needed = lineage(*(artifact for version in kept for artifact in (version.model, version.data)))
    for folder in _named(_KEY, "artifacts/*/*"):
        if folder.name not in needed and (lock_of(folder.name).exists() or intact_manifest(folder)):
            yield folder
    yield from (folder for folder in _named(_KEY, "work/*") if lock_of(folder.name).exists())
    models = {version.info.id for version in kept}
    yield from (path for path in _named(_MEMORY, "extractions/*") if path.name.partition("-")[0] not in models)


def _named(name: re.Pattern[str], where: str) -> list[Path]:
    return [path for path in sorted(home().glob(where)) if name.fullmatch(path.name)]


def _pins() -> set[Path]:
    path = home() / PINS_FILE
    try:
        return {home() / folder for folder in TypeAdapter(list[str]).validate_json(path.read_bytes())}
    except FileNotFoundError:
        return set()
    except ValidationError:
        raise PromptasteError(
            f"{path} is damaged, so nothing was pruned. Run `promptaste deploy` again, "
            "or delete the file if no report pins a version."
        ) from None


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
