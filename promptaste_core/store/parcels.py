"""Folders in the remote store. Each file lies under its checksum, and the manifest that names them is written last."""

import logging
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from promptaste.files import sha256
from promptaste.schemas.remote import Parcel
from promptaste.store.remote import MARK, Remote

OBJECTS = "objects"
ARRIVING = ".promptaste-arriving"
DOWNLOADS = 2
"""A file can also be damaged on its way."""
logger = logging.getLogger(__name__)


def object_name(checksum: str, objects: str = OBJECTS) -> str:
    return f"{objects}/{checksum}"


def send(store: Remote, files: Iterable[Path], objects: str = OBJECTS) -> Parcel:
    """Upload the files, and return their manifest. One that is there is replaced, as it may be damaged."""
    checksums = {}
    for path in files:
        checksums[path.name] = sha256(path)
        store.upload(path, object_name(checksums[path.name], objects))
    return Parcel(files=checksums)


def is_in(parcel: Parcel, folder: Path) -> bool:
    files = ((folder / name, checksum) for name, checksum in parcel.files.items())
    return all(path.is_file() and sha256(path) == checksum for path, checksum in files)


def receive(store: Remote, parcel: Parcel, folder: Path, objects: str = OBJECTS) -> bool:
    """Replace `folder`, whose lock the caller holds, unless a file is missing or damaged."""
    partial = folder.with_name(f".{folder.name}{ARRIVING}")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(0o700, parents=True)
    try:
        if not all(_download(store, checksum, partial / name, objects) for name, checksum in parcel.files.items()):
            return False
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
        return True
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def read_file(store: Remote, name: str, file: str, copy: Path | None = None) -> bytes:
    """One small file of the parcel called `name`, from its `copy` if that is whole. Empty if it cannot be had."""
    parcel = store.read(name, Parcel)
    if not parcel or file not in parcel.files:
        return b""
    if copy and copy.is_file() and sha256(copy) == parcel.files[file]:
        return copy.read_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, file)
        return path.read_bytes() if _download(store, parcel.files[file], path) else b""


def _download(store: Remote, checksum: str, path: Path, objects: str = OBJECTS) -> bool:
    name = object_name(checksum, objects)
    for _ in range(DOWNLOADS):
        if store.download(name, path) and sha256(path) == checksum:
            return True
    logger.warning("%s/%s%s is missing or damaged.", store.url, name, MARK)
    return False
