"""The connection to the remote store, through which machines share their work."""

import errno
import hashlib
import json
import logging
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from promptaste.schemas.errors import OutageError, PromptasteError
from promptaste.schemas.remote import REMOTE_FORMAT, Stored
from promptaste.store.home import home

T = TypeVar("T")
S = TypeVar("S", bound=Stored)
MARK = ".promptaste"
"""Ends the name of all that the store makes, which may lie among the user's own files."""
LARGEST_RECORD = 10_000_000
WAIT_SECONDS = 10
WARNING_SECONDS = 5
RETRY_SECONDS = 1.0
_OPTIONS: dict[str, dict[str, Any]] = {
    "s3": {"config_kwargs": {"retries": {"total_max_attempts": 1}}},  # s3fs retries, and so does this module.
    "file": {"auto_mkdir": True},
}
_LOCAL_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_REFUSALS = re.compile("Credential|Token|Profile|ParamValidation")
"""The names of errors by which a client says that it is set up wrongly."""
logger = logging.getLogger(__name__)


class RemoteError(PromptasteError):
    """The remote store cannot be used, whatever it holds."""


class RemoteOutageError(RemoteError, OutageError):
    pass


def configured() -> "Remote | None":
    url = os.environ.get("PROMPTASTE_REMOTE")
    return _connect(url) if url else None


@cache
def _connect(url: str) -> "Remote":
    return Remote(url.rstrip("/"))


class Remote:
    """Names start from the URL, and are given without `MARK` unless they are for users to open."""

    def __init__(self, url: str) -> None:
        parts = re.fullmatch(r"([a-z][a-z0-9]*)://[^@?]+", url)
        if not parts:  # It may hold a secret, so it is not repeated.
            raise PromptasteError(
                "PROMPTASTE_REMOTE must be a URL such as s3://bucket/folder, with no credentials and no query."
            )
        from fsspec.core import url_to_fs

        options = _OPTIONS.get(parts[1], {})
        try:
            self._files, self._root = url_to_fs(url, use_listings_cache=False, skip_instance_cache=True, **options)
        except (ImportError, ValueError) as error:
            raise PromptasteError(f"PROMPTASTE_REMOTE cannot be used: {error}") from None
        self.url = url

    @property
    def cache(self) -> Path:
        """Apart from this machine's own versions, which have the same numbers."""
        return home() / "remotes" / hashlib.sha256(self.url.encode()).hexdigest()[:12]

    def read(self, name: str, kind: type[S]) -> S | None:
        """None if it is missing or damaged."""
        content = self._patiently(lambda: self._content(name))
        try:
            values = json.loads(content or b"")
            if values["format"] > REMOTE_FORMAT:
                raise RemoteError(f"{self.url}/{name} was written by a newer PromptASTE. Upgrade to read it.")
            return kind.model_validate(values)
        except (ValueError, KeyError, TypeError, RecursionError):
            return None

    def write(self, name: str, record: Stored) -> None:
        self._patiently(lambda: self._files.pipe_file(self._path(name), record.model_dump_json().encode()))

    def create(self, name: str, record: Stored) -> bool:
        """Write unless the name is taken. Of several writers, one succeeds."""
        content = record.model_dump_json().encode()

        def attempt() -> bool:
            try:
                with self._files.open(self._path(name), "xb") as file:
                    file.write(content)
            except OSError:  # Servers word the refusal differently, and an answer can be lost. What is there decides.
                if (there := self._content(name)) is None:
                    raise
                return there == content
            return True

        return self._patiently(attempt)

    def upload(self, source: Path, name: str, mark: str = MARK) -> None:
        self._patiently(lambda: self._files.put_file(str(source), self._path(name, mark)))

    def download(self, name: str, target: Path, mark: str = MARK) -> bool:
        """Whether it was there."""

        def attempt() -> bool:
            with suppress(FileNotFoundError):
                self._files.get_file(self._path(name, mark), str(target))
                return True
            return False

        return self._patiently(attempt)

    def sizes(self, folder: str) -> dict[str, int]:
        """The bytes of all that the store made in `folder`, at any depth, by name."""
        found = self._patiently(lambda: self._files.find(self._path(folder, ""), detail=True))
        names = {path.removeprefix(f"{self._root}/"): details["size"] for path, details in found.items()}
        return {name.removesuffix(MARK): size for name, size in names.items() if _is_ours(name)}

    def numbers(self, folder: str) -> list[int]:
        """The names in `folder` that are numbers, in order."""
        names = (name.removeprefix(f"{folder}/") for name in self.sizes(folder))
        return sorted(int(name) for name in names if re.fullmatch("[1-9][0-9]{0,17}", name))

    def modified(self, name: str) -> datetime | None:
        """By the store's clock."""

        def attempt() -> datetime | None:
            with suppress(FileNotFoundError):
                return self._files.modified(self._path(name))
            return None

        return self._patiently(attempt)

    def remove(self, name: str) -> None:
        def attempt() -> None:
            with suppress(FileNotFoundError):
                self._files.rm_file(self._path(name))

        self._patiently(attempt)

    def _path(self, name: str, mark: str = MARK) -> str:
        return f"{self._root}/{name}{mark}"

    def _content(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError), self._files.open(self._path(name), "rb") as file:
            return file.read(LARGEST_RECORD)
        return None

    def _patiently(self, action: Callable[[], T]) -> T:
        """Errors go by their kind alone, because a client's message can quote its credentials."""
        patience, failing_since, warned = _wait_seconds(), None, False
        while True:
            try:
                return action()
            except Exception as error:  # Each file system raises its client's own errors.
                kind = type(error).__name__
                if isinstance(error, OSError) and error.errno in _LOCAL_FAULTS:
                    raise
                if isinstance(error, PermissionError | FileNotFoundError) or _REFUSALS.search(kind):
                    raise RemoteError(
                        f"The remote store {self.url} cannot be used ({kind}). "
                        "Check that it exists, and that this machine has credentials for it."
                    ) from None
            failing_since = failing_since or time.monotonic()
            waited = time.monotonic() - failing_since
            if waited >= patience:
                raise RemoteOutageError(f"The remote store {self.url} does not answer ({kind}). Try again later.")
            if waited >= WARNING_SECONDS and not warned:
                logger.warning("Waiting for the remote store %s (%s).", self.url, kind)
                warned = True
            time.sleep(RETRY_SECONDS)


def _is_ours(name: str) -> bool:
    return name.endswith(MARK) and re.fullmatch(r"[a-z0-9-]+(/[a-z0-9-]+)*", name.removesuffix(MARK)) is not None


def _wait_seconds() -> int:
    seconds = os.environ.get("PROMPTASTE_REMOTE_WAIT") or str(WAIT_SECONDS)
    if not seconds.isdecimal():
        raise PromptasteError(f"PROMPTASTE_REMOTE_WAIT must be a whole number of seconds, not {seconds!r}.")
    return int(seconds)
