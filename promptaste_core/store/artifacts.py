"""The content-addressed store. It alone decides whether a stage is done.

With a remote store, an artifact counts as there only once it is both here and in that one.
"""

import hashlib
import json
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from promptaste.files import sha256, write_text
from promptaste.schemas.arrow import read_rows, write_rows
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import STORE_FORMAT, Artifact, Manifest, Plan
from promptaste.schemas.remote import Parcel
from promptaste.store import checkpoints, parcels, remote
from promptaste.store.home import home

MANIFEST_FILE = "manifest.json"
ROWS_FILE = "rows.parquet"
MARKS = "marks"
_DAMAGE = (ValueError, KeyError, TypeError)


@dataclass
class Output:
    """Where a stage puts what it makes."""

    folder: Path
    scratch: Path
    """Outlives a failed attempt, for checkpoints."""
    counts: Counter[str] = field(default_factory=Counter)
    drops: Counter[str] = field(default_factory=Counter)

    def write[Row: BaseModel](self, model: type[Row], rows: Iterable[Row]) -> None:
        self.counts["rows"] = write_rows(self.folder / ROWS_FILE, model, rows)


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def key_of(plan: Plan) -> str:
    """Inputs count by their content, so an input that was made again with the same result changes nothing."""
    return _hash([plan.stage, plan.version, plan.settings, plan.revisions, [given.digest for given in plan.inputs]])


def folder_of(artifact: Artifact) -> Path:
    return _folder(artifact.stage, artifact.key)


def _folder(stage: str, key: str) -> Path:
    return home() / "artifacts" / stage / key


def read_manifest(folder: Path) -> Manifest:
    return _parse_manifest((folder / MANIFEST_FILE).read_bytes(), folder)


def _parse_manifest(content: bytes, folder: Path) -> Manifest:
    values = json.loads(content)
    if values["format"] > STORE_FORMAT:
        raise PromptasteError(f"{folder} was written by a newer PromptASTE. Upgrade, or set another PROMPTASTE_HOME.")
    return Manifest.model_validate(values)


def intact_manifest(folder: Path) -> Manifest | None:
    try:
        return read_manifest(folder)
    except (OSError, *_DAMAGE):
        return None


def lock_of(key: str) -> Path:
    return home() / "locks" / f"{key}.lock"


def mark_of(key: str) -> Path:
    """It shows that folders with this name are the store's. A lock file cannot, as its release may delete it."""
    return home() / MARKS / f"{key}{remote.MARK}"


def _mark(key: str) -> None:
    mark_of(key).parent.mkdir(exist_ok=True)
    mark_of(key).touch()


def remote_name(stage: str, key: str) -> str:
    return f"artifacts/{stage}/{key}"


def find(stage: str, key: str) -> Artifact | None:
    """The artifact, if it is there and every file matches its checksum."""
    if found := _find_here(stage, key):
        share(found)
        return found
    return _fetch(stage, key)


def require(artifact: Artifact) -> bool:
    """Have exactly this content here, though this machine may have made the same stage with another result."""
    here = _find_here(artifact.stage, artifact.key)
    return here == artifact or _fetch(artifact.stage, artifact.key) == artifact


def share(artifact: Artifact) -> None:
    """Make the remote store hold this machine's copy."""
    if not (store := remote.configured()):
        return
    name = remote_name(artifact.stage, artifact.key)
    parcel = store.read(name, Parcel)
    if not parcel or _digest(parcel.files) != artifact.digest:
        store.write(name, parcels.send(store, _files_of(artifact)))


def _files_of(artifact: Artifact) -> list[Path]:
    folder = folder_of(artifact)
    return [folder / name for name in (*read_manifest(folder).files, MANIFEST_FILE)]


def _digest(files: dict[str, str]) -> str:
    return _hash({name: checksum for name, checksum in files.items() if name != MANIFEST_FILE})


def _fetch(stage: str, key: str) -> Artifact | None:
    store, name = remote.configured(), remote_name(stage, key)
    if not store or not (parcel := store.read(name, Parcel)):
        return None
    with _lock(key):
        _mark(key)
        found = parcels.receive(store, parcel, _folder(stage, key)) and _find_here(stage, key)
    if not found:
        store.remove(name)  # A machine with a whole copy now sends it again. Otherwise the stage is run again.
    return found or None


def _lock(key: str) -> FileLock:
    """A thread that holds it can take it again."""
    return FileLock(lock_of(key), is_singleton=True)


def _find_here(stage: str, key: str) -> Artifact | None:
    folder = _folder(stage, key)
    if not (manifest := intact_manifest(folder)):
        return None
    try:
        whole = all(sha256(folder / name) == checksum for name, checksum in manifest.files.items())
    except OSError:
        return None
    return Artifact(stage=stage, key=key, digest=_digest(manifest.files)) if whole else None


def make(plan: Plan, build: Callable[[Output], None]) -> Artifact:
    """Run `build` unless the artifact exists. The system releases the lock of a process that dies."""
    key = key_of(plan)
    target, work = _folder(plan.stage, key), home() / "work" / key
    with _lock(key):
        if found := find(plan.stage, key):
            return found
        _mark(key)
        output, started = Output(work / "output", work), time.monotonic()
        shutil.rmtree(output.folder, ignore_errors=True)
        # Any stage's rows or checkpoint may come from a private review file.
        work.mkdir(0o700, parents=True, exist_ok=True)
        output.folder.mkdir(0o700)
        with checkpoints.shared(key, work):
            build(output)
        manifest = Manifest(
            plan=plan,
            files={path.name: sha256(path) for path in sorted(output.folder.iterdir())},
            counts=output.counts,
            drops=output.drops,
            created=datetime.now(UTC),
            seconds=round(time.monotonic() - started, 2),
        )
        write_text(output.folder / MANIFEST_FILE, manifest.model_dump_json(indent=2))
        for path in output.folder.iterdir():
            with suppress(PermissionError):  # Some file systems have no modes.
                path.chmod(path.stat().st_mode & 0o700)
        shutil.rmtree(target, ignore_errors=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        output.folder.rename(target)
        shutil.rmtree(work)
        made = Artifact(stage=plan.stage, key=key, digest=_digest(manifest.files))
        share(made)
        checkpoints.discard(key)
    return made


def rows[Row: BaseModel](model: type[Row], *artifacts: Artifact) -> Iterator[Row]:
    for artifact in artifacts:
        yield from read_rows(folder_of(artifact) / ROWS_FILE, model)


def lineage(*artifacts: Artifact) -> dict[str, Manifest]:
    """The manifests, by key, of the artifacts and of all that went into them, inputs first."""
    manifests: dict[str, Manifest] = {}
    seen: set[str] = set()

    def visit(artifact: Artifact) -> None:
        if artifact.key in seen:
            return
        seen.add(artifact.key)
        if manifest := _manifest_of(artifact):
            for given in manifest.plan.inputs:
                visit(given)
            manifests[artifact.key] = manifest

    for artifact in artifacts:
        visit(artifact)
    return manifests


def _manifest_of(artifact: Artifact) -> Manifest | None:
    """Without its files, if they are not here."""
    manifest, store = intact_manifest(folder_of(artifact)), remote.configured()
    if manifest or not store:
        return manifest
    content = parcels.read_file(store, remote_name(artifact.stage, artifact.key), MANIFEST_FILE)
    try:
        return _parse_manifest(content, folder_of(artifact))
    except _DAMAGE:
        return None


def drops_of(*artifacts: Artifact) -> Counter[tuple[str, str]]:
    """What was dropped on the way to the artifacts, by stage and reason."""
    drops: Counter[tuple[str, str]] = Counter()
    for manifest in lineage(*artifacts).values():
        drops.update({(manifest.plan.stage, reason): count for reason, count in manifest.drops.items()})
    return drops
