"""Checksums, and writing that leaves either the old file or the whole new one."""

import hashlib
import math
import os
import stat
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from promptaste.schemas.errors import PromptasteError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum(path: Path) -> str:
    """Of a file, or of the files in a folder."""
    if path.is_file():
        return sha256(path)
    return hashlib.sha256(
        "".join(sha256(file) for file in sorted(path.iterdir()) if file.is_file()).encode()
    ).hexdigest()


@contextmanager
def atomic_path(path: Path, private: bool = False) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block ends without an error.

    As with writing in place, a link is followed and a file keeps its permissions. A new `private` file is its owner's
    alone.
    """
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise PromptasteError(f"Cannot write {path}: it is no ordinary file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(path)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with FileLock(partial.with_suffix(".lock")):
            partial.touch(0o600 if private or path.exists() else 0o666, exist_ok=False)
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            if path.exists():
                _copy_permissions(path, partial)
            partial.replace(path)
    finally:
        _remove_partial(partial)


def _copy_permissions(source: Path, target: Path) -> None:
    old = source.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):  # Only root can give a file away, and only a member can choose its group.
            os.chown(target, -1, old.st_gid)
            os.chown(target, old.st_uid, -1)
    mode = stat.S_IMODE(old.st_mode)
    if target.stat().st_gid != old.st_gid:
        mode &= ~stat.S_IRWXG
    with suppress(PermissionError):  # Some file systems have no modes.
        target.chmod(mode)


def _remove_abandoned(path: Path) -> None:
    """Clear what killed writers left beside `path`. Other programs name files alike, but keep no lock with them."""
    for partial in path.parent.glob(f".*.{'[0-9a-f]' * 8}.partial"):
        lock = partial.with_suffix(".lock")
        with suppress(OSError):  # It may be another user's.
            if (lock.exists() or partial.name.startswith(f".{path.name}.")) and not is_locked(lock):
                _remove_partial(partial)


def _remove_partial(partial: Path) -> None:
    partial.unlink(missing_ok=True)
    partial.with_suffix(".lock").unlink(missing_ok=True)


def is_locked(path: Path) -> bool:
    """Whether a live process holds the lock file."""
    try:
        with FileLock(path, blocking=False):
            return False
    except Timeout:
        return True


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="replace", newline="")


def check_output(path: Path, suffixes: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that cannot be written, before the work that would fill it."""
    if path.suffix.lower() not in suffixes:
        raise PromptasteError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")
    if path.is_dir():
        raise PromptasteError(f"Cannot write {path}: it is a folder.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise PromptasteError(f"Cannot write {path}: it is the input. Choose another name.")


def check_folder(path: Path) -> None:
    """Make an output folder and try it, before the work that would fill it."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        raise PromptasteError(f"Cannot use {path} as a folder to write in: {error.strerror}.") from None


def encoding_of(path: Path) -> str:
    """The first of `ENCODINGS` that decodes the file. How odd the text then looks plays no part."""
    from charset_normalizer import from_path

    matches = from_path(path, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    possible = [name for name in ENCODINGS if any(name in match.could_be_from_charset for match in matches)]
    if not possible:
        raise PromptasteError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return possible[0].replace("utf_8", "utf_8_sig")


def read_text(path: Path) -> str:
    with path.open(encoding=encoding_of(path), newline="") as file:
        return file.read()
