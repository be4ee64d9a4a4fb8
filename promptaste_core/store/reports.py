"""Scheduled reports in the remote store, as plain files for users to open and edit."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from promptaste.store.home import slug
from promptaste.store.remote import Remote


def folder_for(domain: str) -> str:
    return f"reports/{slug(domain)}"


class Delivery(NamedTuple):
    page: Path
    topic_map: Path | None
    issues: Path | None


@contextmanager
def delivered(store: Remote, domain: str, wanted: Delivery) -> Iterator[Delivery]:
    """Where to write a report, with the store's topic map and issue file in place.

    A topic map that is given replaces the store's. An issue file only starts it, since each run adds to that.
    """
    folder = folder_for(domain)
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, wanted.page.name)
        topics, issues = (page.with_name(f"{page.stem}-{name}") for name in ("topics.csv", "issues.toml"))
        before = {path: _content(store, f"{folder}/{path.name}") for path in (topics, issues)}
        topics.write_bytes(wanted.topic_map.read_bytes() if wanted.topic_map else before[topics])
        issues.write_bytes(before[issues] or (wanted.issues.read_bytes() if wanted.issues else b""))
        yield Delivery(page, topics, issues)
        for path, content in before.items():
            if _content(store, f"{folder}/{path.name}") != content:
                path.unlink()  # Someone edited it during the run.
        others = sorted(path for path in page.parent.rglob("*") if path.is_file() and path != page)
        for path in (*others, page):
            store.upload(path, f"{folder}/{path.relative_to(scratch).as_posix()}", mark="")


def _content(store: Remote, name: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "copy")
        return path.read_bytes() if store.download(name, path, mark="") else b""
