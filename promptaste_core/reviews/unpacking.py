"""A file's content, whether it lies bare, in a .gz or alone in a .zip."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast
from zipfile import BadZipFile, ZipFile, ZipInfo

from promptaste.files import decoded, encoding_of
from promptaste.schemas.errors import PromptasteError

MAX_BYTES = 1 << 30
SMALL, MOST_PACKED = 32 << 20, 200
"""Past this many bytes, a file may unpack to only so many times its size. Real reviews pack about four times."""
LONGEST_LINE = 16 << 20
_BLOCK = 1 << 20


class Content:
    """It can be opened any number of times, and is never unpacked to disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._member: ZipInfo | None = None
        self._encoding: str | None = None
        with path.open("rb") as file:
            self._gzipped = file.read(2) == b"\x1f\x8b"
        name = path.name.lower().removesuffix(".gz")
        if name.endswith(".zip"):
            self._member = self._only_member()
            name = self._member.filename.lower()
        self.suffix = PurePosixPath(name).suffix
        self._limit = min(MAX_BYTES, max(SMALL, MOST_PACKED * path.stat().st_size))
        self.check_size(self._size())

    def check_size(self, unpacked: int) -> None:
        if unpacked > MAX_BYTES:
            raise PromptasteError(f"{self.path} holds over {MAX_BYTES >> 30} GB. Split it.")
        if unpacked > self._limit:
            raise PromptasteError(
                f"{self.path} unpacks to over {MOST_PACKED} times its size, as no reviews do. "
                "If it is sound, save it as plain CSV."
            )

    @property
    def packed(self) -> bool:
        return self._gzipped or self._member is not None

    @contextmanager
    def bytes(self) -> Iterator[IO[bytes]]:
        try:
            if self._member:
                with ZipFile(self.path) as archive, archive.open(self._member) as file:
                    yield file
            else:
                with gzip.open(self.path) if self._gzipped else self.path.open("rb") as stream:
                    yield cast(IO[bytes], stream)
        except (BadZipFile, gzip.BadGzipFile, EOFError, zlib.error, NotImplementedError) as error:
            raise PromptasteError(f"Cannot unpack {self.path}: {error}") from None

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        if self._encoding is None:
            with self.bytes() as file:
                self._encoding = encoding_of(file)
        with self.bytes() as file, decoded(file, self._encoding, self.path, newline) as text:
            yield text

    def lines(self, newline: str | None = None) -> Iterator[str]:
        with self.text(newline) as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), start=1):
                if len(line) == LONGEST_LINE:
                    raise PromptasteError(f"{self.path}, line {number}: it has over {LONGEST_LINE:,} characters.")
                yield line

    def _only_member(self) -> ZipInfo:
        try:
            with ZipFile(self.path) as archive:
                entries = archive.infolist()
        except BadZipFile:
            raise PromptasteError(f"{self.path} is not a whole zip file.") from None
        # macOS packs hidden files beside the one that was chosen.
        files = [e for e in entries if not e.is_dir() and not PurePosixPath(e.filename).name.startswith(".")]
        if len(files) != 1:
            names = [entry.filename for entry in files[:10]]
            raise PromptasteError(f"{self.path} must hold one file, but holds {len(files)}: {names}. Unpack it.")
        if files[0].flag_bits & 1:
            raise PromptasteError(f"{self.path} has a password. Unpack it.")
        return files[0]

    def _size(self) -> int:
        if self._member:
            return self._member.file_size  # The zip reader stops there, whatever follows.
        if not self._gzipped:
            return self.path.stat().st_size
        size = 0
        with self.bytes() as file:
            while size <= self._limit and (block := file.read(_BLOCK)):
                size += len(block)
        return size
