"""The store takes nothing that is not its own, shows nothing private, and survives damage to its records."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from conftest import EXAMPLES, cli
from filelock import FileLock
from publishing import publish

from promptaste.schemas.manifest import Plan
from promptaste.store import artifacts, pruning
from promptaste.store.versions import Versions

KEY = "0123456789abcdef" * 2
USERS_FILES = [
    "work/thesis.txt",
    f"work/{KEY}/output/results.csv",
    "trash/letter.txt",
    "extractions/teeth-2024.sqlite",
    "artifacts/bronze/vase.jpg",
    f"artifacts/0/{KEY}/manifest.json",
    "leases/flat.pdf",
    "domains/example.org/2024-invoice.pdf",
    "domains/hotel/1-copy/notes.txt",
]


def fail(out):
    (out.scratch / "checkpoint.pt").write_text("weights")
    raise RuntimeError


@pytest.mark.parametrize("lost", [None, "locks", "marks"], ids=["as it is", "as on Windows", "of an earlier release"])
def test_pruning_takes_only_what_the_store_made(model, home, lost):
    for name in USERS_FILES:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("mine")
    cli("extract", model, EXAMPLES)
    unused, damaged = (artifacts.make(Plan(stage=s, version=1, settings={}), lambda out: None) for s in "ab")
    os.truncate(artifacts.folder_of(damaged) / "manifest.json", 0)
    with pytest.raises(RuntimeError):
        artifacts.make(Plan(stage="c", version=1, settings={}), fail)
    if lost:
        shutil.rmtree(home / lost)

    assert len(cli("prune").stdout.splitlines()) == 4 + 1
    left = {str(path.relative_to(home)): path for path in home.rglob("*") if path.is_file() and path.suffix != ".lock"}
    assert {name: path.read_text() for name, path in left.items()} == dict.fromkeys(USERS_FILES, "mine")
    assert not artifacts.folder_of(unused).exists()
    assert publish(model).number == 1


def test_pruning_deletes_no_lock_file_that_it_holds(home, monkeypatch):
    """Windows cannot delete an open file."""
    (stale := home / "leases" / KEY).parent.mkdir(parents=True)
    stale.touch()

    def unlink(path, missing_ok=False):
        FileLock(path, blocking=False).acquire().lock.release()
        os.unlink(path)  # noqa: PTH108

    monkeypatch.setattr(Path, "unlink", unlink)
    pruning.prune(1, dry_run=False)
    assert not stale.exists()


def test_only_the_owner_can_read_stored_sentences(model, home):
    publish(model)
    cli("extract", "hotel", EXAMPLES)
    with pytest.raises(RuntimeError):
        artifacts.make(Plan(stage="training", version=1, settings={}), fail)
    private = [*home.rglob("*.parquet"), *home.rglob("*.sqlite"), *home.glob("work/*"), *home.glob("artifacts/*/*")]
    assert len(private) == 6
    assert [path for path in private if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("content", [b"", b"\0\0", b"\xff"])
def test_a_damaged_pointer_is_explained_and_can_be_mended(model, home, content):
    publish(model)
    (home / "domains/hotel/current").write_bytes(content)
    for command in (["extract", "hotel", EXAMPLES], ["prune"], ["rollback", "hotel"]):
        assert "promptaste rollback hotel N" in cli(*command, ok=False).stderr
    assert "hotel@1:" in cli("versions").stdout
    assert Versions("hotel").incumbent() == 1
    cli("rollback", "hotel", 1)
    cli("extract", "hotel", EXAMPLES)


@pytest.mark.parametrize("content", ["", "{}", "[1]"])
def test_damaged_pins_stop_pruning(home, content):
    home.mkdir()
    (home / "pins.json").write_text(content)
    assert "pins.json is damaged, so nothing was pruned" in cli("prune", ok=False).stderr


def test_a_damaged_manifest_stops_neither_listing_nor_pruning(model):
    os.truncate(artifacts.folder_of(publish(model).model) / "manifest.json", 5)
    assert "hotel@1 (current)" in cli("versions", "--lineage").stdout
    cli("prune")


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE results SET result = replace(CAST(result AS TEXT), ', 4, ', ', 5, ')",
        "UPDATE results SET result = substr(result, 1, 9)",
        "UPDATE results SET result = CAST(x'ff' AS TEXT)",
        "UPDATE results SET result = NULL",
        "ALTER TABLE results RENAME COLUMN result TO resu1t",
    ],
)
def test_a_damaged_remembered_row_is_extracted_again(model, home, change):
    first = cli("extract", model, "-", input="The room was dirty.")
    (path,) = home.glob("extractions/*")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(change)
    for new in (1, 0):
        again = cli("extract", model, "-", input="The room was dirty.")
        assert again.stdout == first.stdout and f"{new} texts were new" in again.stderr


def test_a_run_needs_no_writable_store(model, tmp_path):
    (tmp_path / "file").touch()
    nowhere = tmp_path / "file" / "home"  # Not even root can make this folder.
    assert cli("extract", model, EXAMPLES, home=nowhere).stdout == cli("extract", model, EXAMPLES).stdout
    done = cli("report", model, EXAMPLES, "--out", tmp_path / "report.html", home=nowhere / "another")
    assert done.stderr.count("not remembered") == 1
