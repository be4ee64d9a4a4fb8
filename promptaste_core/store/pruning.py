"""Removing what no kept version, pinned report or running build needs."""

import json
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from promptaste.files import write_text
from promptaste.schemas.errors import PromptasteError
from promptaste.store.artifacts import lineage
from promptaste.store.home import home
from promptaste.store.versions import Versions, built_domains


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
    write_text(home() / "pins.json", json.dumps(inside))


def prune(keep: int, dry_run: bool) -> list[tuple[Path, int]]:
    """Each removed path with its bytes. Every domain keeps its current version, its last `keep`, and pinned ones."""
    with _store_lock():
        if any(map(_is_held, home().glob("leases/*"))):
            raise PromptasteError(
                "A build or report is using the store, so nothing was pruned. Try again when it ends."
            )
        removed = [(path, _size(path)) for path in _unneeded(keep)]
        for path, _ in () if dry_run else removed:
            # A rename first, so that a prune that is cut short leaves nothing half there.
            trash = home() / "trash"
            shutil.rmtree(trash, ignore_errors=True)
            trash.mkdir()
            path.rename(trash / path.name)
            shutil.rmtree(trash)
    return removed


def _unneeded(keep: int) -> Iterator[Path]:
    pins_file = home() / "pins.json"
    pins = {home() / folder for folder in json.loads(pins_file.read_bytes())} if pins_file.exists() else set()
    kept = []
    for versions in map(Versions, built_domains()):
        for age, version in enumerate(reversed(versions.all())):
            folder = versions.folder(version.number)
            if age < keep or version.number == versions.current() or folder in pins:
                kept.append(version)
            else:
                yield folder
    needed = lineage(*(artifact for version in kept for artifact in (version.model, version.data)))
    yield from (folder for folder in sorted(home().glob("artifacts/*/*")) if folder.name not in needed)
    yield from sorted(home().glob("work/*"))
    models = {version.info.id for version in kept}
    yield from (path for path in sorted(home().glob("extractions/*")) if path.name.partition("-")[0] not in models)


def _is_held(path: Path) -> bool:
    try:
        with FileLock(path, blocking=False):
            path.unlink(missing_ok=True)
    except Timeout:
        return True
    return False


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
