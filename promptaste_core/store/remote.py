"""The connection to the remote store, through which machines share their work."""

import errno
import hashlib
import io
import json
import logging
import os
import re
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from promptaste.schemas.errors import OutageError, PromptasteError
from promptaste.schemas.remote import REMOTE_FORMAT, Pointer, Stored
from promptaste.store import whole_files
from promptaste.store.home import home
from promptaste.store.remote_faults import advice_on, code_of, is_timeout

MARK = ".promptaste"
"""Ends the name of all that the store makes, which may lie among the user's own files."""
LARGEST_RECORD = 10_000_000
WAIT_SECONDS = 10
WARNING_SECONDS = 5
RETRY_SECONDS = 1.0
LONGEST_SILENCE = 60
"""Seconds after which a request is sent again, however long the store is waited for."""
PROBES = "probes"
S3 = ("s3", "s3a")
_LOCAL_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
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

        options = _options(parts[1])
        try:
            self._files, self._root = url_to_fs(url, use_listings_cache=False, skip_instance_cache=True, **options)
        except (ImportError, ValueError) as error:
            raise PromptasteError(f"PROMPTASTE_REMOTE cannot be used: {error}") from None
        if parts[1] in S3:
            self._files.retries = 1  # `_patiently` retries, and could not keep to its time if s3fs did too.
        self.url, self._is_folder, self._probed = url, parts[1] in ("file", "local"), False

    @property
    def cache(self) -> Path:
        """Apart from this machine's own versions, which have the same numbers."""
        return home() / "remotes" / hashlib.sha256(self.url.encode()).hexdigest()[:12]

    def read[S: Stored](self, name: str, kind: type[S]) -> S | None:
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
        path, content = self._path(name), record.model_dump_json().encode()

        def attempt() -> None:
            if self._is_folder:
                whole_files.replace(Path(path), io.BytesIO(content), MARK)
            else:
                self._files.pipe_file(path, content)

        self._patiently(attempt, writing=True)

    def create(self, name: str, record: Stored) -> bool:
        """Write unless the name is taken. Of several writers, one succeeds."""
        content = record.model_dump_json().encode()

        def attempt() -> bool:
            try:
                self._write_new(self._path(name), content)
            except OSError as error:
                # Servers word the refusal differently, and an answer can be lost. What is there decides.
                with suppress(OSError):
                    if not is_timeout(error) and (there := self._content(name)) is not None:
                        return there == content
                raise
            return True

        return self._patiently(attempt, writing=True)

    def probe(self) -> None:
        """Refuse a store on which two writers could both `create` a name. Some ignore the condition without a word."""
        if self._probed:
            return
        name = f"{PROBES}/{uuid.uuid4().hex}"
        wins = [self.create(name, Pointer(number=number)) for number in (1, 2)]
        self.remove(name)
        if wins != [True, False]:
            raise RemoteError(
                f"The remote store {self.url} cannot create a file only if it is absent, so machines could overwrite "
                "each other's versions. Use one that can: an S3 server must honour If-None-Match."
            )
        self._probed = True

    def upload(self, source: Path, name: str, mark: str = MARK) -> None:
        def attempt() -> None:
            if self._is_folder:
                with source.open("rb") as content:
                    whole_files.replace(Path(self._path(name, mark)), content, MARK)
            else:
                self._files.put_file(str(source), self._path(name, mark))

        self._patiently(attempt, writing=True)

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

    def _write_new(self, path: str, content: bytes) -> None:
        if self._is_folder:
            whole_files.create(Path(path), content, MARK)
        else:
            with self._files.open(path, "xb") as file:
                file.write(content)

    def _content(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError), self._files.open(self._path(name), "rb") as file:
            return file.read(LARGEST_RECORD)
        return None

    def _patiently[T](self, action: Callable[[], T], writing: bool = False) -> T:
        """A silent write gets a second try, since a sound store can hold one up, as SeaweedFS does when it starts."""
        patience, failing_since, warned = _wait_seconds(), None, False
        while True:
            began = time.monotonic()
            try:
                return action()
            except Exception as error:  # Each file system raises its client's own errors.
                if isinstance(error, OSError) and error.errno in _LOCAL_FAULTS:
                    raise
                code, silent = code_of(error), is_timeout(error)
                if advice := advice_on(error):
                    raise RemoteError(f"The remote store {self.url} cannot be used ({code}). {advice}") from None
            if failing_since is None:
                now = time.monotonic()
                # The silence before a time-out was part of the outage. The transfer before that was not.
                failing_since = max(began, now - _silence_seconds()) if silent and not writing else now
            waited = time.monotonic() - failing_since
            if waited >= patience:
                raise RemoteOutageError(f"The remote store {self.url} does not answer ({code}). Try again later.")
            if waited >= WARNING_SECONDS and not warned:
                logger.warning("Waiting for the remote store %s (%s).", self.url, code)
                warned = True
            time.sleep(RETRY_SECONDS)


def _options(protocol: str) -> dict[str, Any]:
    if protocol not in S3:
        return {}
    config = {
        "retries": {"total_max_attempts": 1},
        "read_timeout": _silence_seconds(),
        # Many stores refuse botocore's default checksums, and every file has a SHA-256 of its own.
        "request_checksum_calculation": os.environ.get("AWS_REQUEST_CHECKSUM_CALCULATION") or "when_required",
        "response_checksum_validation": "when_required",
    }
    return {"config_kwargs": config}


def _silence_seconds() -> int:
    return min(max(_wait_seconds(), WAIT_SECONDS), LONGEST_SILENCE)


def _is_ours(name: str) -> bool:
    return name.endswith(MARK) and re.fullmatch(r"[a-z0-9-]+(/[a-z0-9-]+)*", name.removesuffix(MARK)) is not None


def _wait_seconds() -> int:
    seconds = os.environ.get("PROMPTASTE_REMOTE_WAIT") or str(WAIT_SECONDS)
    if not seconds.isdecimal():
        raise PromptasteError(f"PROMPTASTE_REMOTE_WAIT must be a whole number of seconds, not {seconds!r}.")
    return int(seconds)
