"""Checksums, and writing that leaves either the old file or the whole new one."""

import codecs
import hashlib
import io
import math
import os
import re
import stat
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from promptaste.schemas.errors import PromptasteError

CODE_PAGES = ["cp1252", "cp1251", "gb18030", "cp932", "cp949", "cp950", "cp1253", "cp1255", "cp1256"]
"""Where several fit equally, the first is taken. The other Latin ones cannot be told from Windows-1252."""
_UTF_8_CHARACTER = re.compile(r"[^\x00-\x7f\u0180-\u036f\u0700-\u07ff\ufffd]")
"""Less those that Windows-1252 makes by accident, from an accented letter before a closing quote."""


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
    with _partial(path, private) as partial:
        yield partial
        _finish(partial, path)
        partial.replace(path)


@contextmanager
def atomic_paths(paths: Iterable[Path]) -> Iterator[dict[Path, Path]]:
    """As `atomic_path`, for files that belong together: all are replaced, or none."""
    real = {path: Path(os.path.realpath(path)) for path in paths}
    with ExitStack() as stack:
        partials = {path: stack.enter_context(_partial(real[path], False)) for path in real}
        yield partials
        for path, partial in partials.items():
            _finish(partial, real[path])
        # No system renames several files at once, so a process of its own session does, which a kill of ours spares.
        names = [str(name) for path, partial in partials.items() for name in (partial, real[path])]
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("replacing.py")), *names]
        child = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace", start_new_session=True)
        stack.callback(child.wait)
        if (error := child.communicate()[1].strip()) or child.returncode:
            raise PromptasteError(error or "Replacing the files was interrupted.")


@contextmanager
def _partial(path: Path, private: bool) -> Iterator[Path]:
    if path.exists() and not path.is_file():
        raise PromptasteError(f"Cannot write {path}: it is no ordinary file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(path)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with FileLock(partial.with_suffix(".lock")):
            partial.touch(0o600 if private or path.exists() else 0o666, exist_ok=False)
            yield partial
    finally:
        _remove_partial(partial)


def _finish(partial: Path, path: Path) -> None:
    with partial.open("rb+") as file:
        os.fsync(file.fileno())
    if path.exists():
        _copy_permissions(path, partial)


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
    for suffix in (".old", ".lock"):
        partial.with_suffix(suffix).unlink(missing_ok=True)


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


def encoding_of(file: IO[bytes]) -> str:
    """From the first lines that are not ASCII. UTF-8 with a bad byte is still UTF-8, so that the byte is refused."""
    from charset_normalizer import from_bytes

    lines = iter(lambda: file.readline(1 << 16), b"")
    sample = b"".join(islice((line for line in lines if not line.isascii()), 200))
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    as_utf_8 = sample.decode(errors="replace")
    if len(_UTF_8_CHARACTER.findall(as_utf_8)) >= len(as_utf_8) - len(sample.decode(errors="ignore")):
        return "utf_8_sig"
    # Western text has an accent here and there. Other scripts have whole words of bytes that are not ASCII.
    in_words, in_all = (sum(map(len, re.findall(rb"[\xa1-\xff]{%d,}" % least, sample))) for least in (4, 1))
    pages = CODE_PAGES[1:] if in_words > max(in_all / 2, 15) else CODE_PAGES
    matches = from_bytes(sample, cp_isolation=pages, threshold=math.inf, preemptive_behaviour=False)
    fits = [
        (round(match.chaos, 1), CODE_PAGES.index(name)) for match in matches for name in match.could_be_from_charset
    ]
    return CODE_PAGES[min(fits)[1]] if fits else "utf_8_sig"


@contextmanager
def decoded(file: IO[bytes], encoding: str, source: object, newline: str | None = None) -> Iterator[IO[str]]:
    with io.TextIOWrapper(file, encoding, newline=newline) as text:
        try:
            yield text
        except UnicodeDecodeError as error:
            offset = file.tell() - len(error.object) + error.start
            file.seek(0)
            line = file.read(offset).count(b"\n") + 1
            raise PromptasteError(
                f"{source}, line {line}: the byte {error.object[error.start]:#x} does not fit the encoding of the "
                "rest. Mend that line, or save the file as UTF-8."
            ) from None


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        encoding = encoding_of(file)
        file.seek(0)
        with decoded(file, encoding, path, newline="") as text:
            return text.read()
