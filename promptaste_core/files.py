"""Checksums, and writing that leaves either the old file or the whole new one."""

import hashlib
import math
import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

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
def atomic_path(path: Path) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
