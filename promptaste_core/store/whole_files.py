"""Writing to a remote store that is a folder as to an object store, where a file appears whole or not at all.

It takes no locks, which machines that share a folder may not share.
"""

import io
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def replace(path: Path, content: BinaryIO, mark: str) -> None:
    with _written_beside(path, content, mark) as whole:
        with suppress(FileNotFoundError, PermissionError):  # Some file systems have no modes.
            shutil.copymode(path, whole)
        whole.replace(path)


def create(path: Path, content: bytes, mark: str) -> None:
    """Raises FileExistsError if the name is taken."""
    with _written_beside(path, io.BytesIO(content), mark) as whole:
        try:
            os.link(whole, path)
        except OSError:  # Where there are no links, the name is claimed first and filled afterwards.
            path.touch(exist_ok=False)
            whole.replace(path)


@contextmanager
def _written_beside(path: Path, content: BinaryIO, mark: str) -> Iterator[Path]:
    """By the `mark`, a prune clears what a killed writer left among the objects."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"partial-{uuid.uuid4().hex}{mark}")
    try:
        with partial.open("xb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        yield partial
    finally:
        partial.unlink(missing_ok=True)
