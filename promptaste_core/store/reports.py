"""Scheduled reports in the remote store, as plain files for users to open and edit."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from promptaste.store.home import slug
from promptaste.store.remote import Remote


def folder_for(domain: str) -> str:
    return f"reports/{slug(domain)}"


@contextmanager
def delivered(store: Remote, domain: str, name: str, topic_map: Path | None) -> Iterator[tuple[Path, Path]]:
    """Where to write the page called `name`, and its topic map: the one given, or else the one in the store."""
    folder = folder_for(domain)
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, name)
        topics = page.with_name(f"{page.stem}-topics.csv")
        before = _content(store, f"{folder}/{topics.name}")
        if topic_map:
            shutil.copyfile(topic_map, topics)
        else:
            topics.write_bytes(before)
        yield page, topics
        if _content(store, f"{folder}/{topics.name}") != before:
            topics.unlink()  # Someone edited it during the run.
        others = sorted(path for path in page.parent.rglob("*") if path.is_file() and path != page)
        for path in (*others, page):
            store.upload(path, f"{folder}/{path.relative_to(scratch).as_posix()}", mark="")


def _content(store: Remote, name: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "copy")
        return path.read_bytes() if store.download(name, path, mark="") else b""
