"""Writing an output harms nothing that was there, and leaves nothing else behind."""

import os
import signal
import stat
import subprocess
import sys
import time

import pytest
from conftest import EXAMPLES, cli

from promptaste.files import atomic_path, write_text
from promptaste.replacing import replace_all
from promptaste.report import outputs
from promptaste.schemas.errors import PromptasteError

KILLED_WRITER = """
import os, pathlib, signal, sys
from promptaste.files import atomic_path
with atomic_path(pathlib.Path(sys.argv[1])) as partial:
    partial.write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(("name", "mode"), [("out.csv", 0o600), ("out.parquet", 0o640), ("out.jsonl", 0o664)])
def test_an_output_keeps_its_mode(model, tmp_path, name, mode):
    (out := tmp_path / name).touch()
    out.chmod(mode)
    cli("extract", model, EXAMPLES, "--out", out)
    assert out.stat().st_size and mode_of(out) == mode


def test_a_private_output_is_private_while_it_is_written(tmp_path):
    (out := tmp_path / "out.txt").touch(0o600)
    with atomic_path(out) as partial:
        partial.write_text("secret")
        assert mode_of(partial) == 0o600


def test_a_link_is_written_through(tmp_path):
    (link := tmp_path / "link.txt").symlink_to("shared/real.txt")
    for text in ("new", "newer"):
        write_text(link, text)
        assert link.is_symlink() and (tmp_path / "shared/real.txt").read_text() == text


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    with pytest.raises(PromptasteError, match="no ordinary file"):
        write_text(tmp_path / "pipe.csv", "text")


@pytest.mark.parametrize("killed", ["out.csv", "yesterday.csv"])
def test_the_next_writer_clears_what_a_killed_one_left(tmp_path, killed):
    (tmp_path / ".notes.0123abcd.partial").write_text("another program's")
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path / killed]).returncode == -signal.SIGKILL
    with atomic_path(tmp_path / "out.csv") as live:
        live.write_text("last")
        write_text(tmp_path / "out.csv", "first")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".notes.0123abcd.partial", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "last"


@pytest.mark.parametrize(
    "code",
    [
        "import promptaste, sys; promptaste.load(sys.argv[1]).extract(['Nice pool.'])",
        pytest.param("import promptaste.packaging.export", marks=pytest.mark.slow),
    ],
)
def test_onnx_runtime_keeps_no_telemetry(model, tmp_path, code):
    """In a bare environment, because it stays quiet by itself where it sees a CI variable."""
    subprocess.run([sys.executable, "-c", code, model], env={"HOME": str(tmp_path)}, check=True)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_report_that_fails_leaves_all_of_the_old_one(model, tmp_path, monkeypatch):
    def full_disk(_analysis):
        raise OSError("No space left on device")

    (tmp_path / "new.csv").write_text("review\nThe lift was broken.\n")
    cli("report", model, EXAMPLES, "--out", tmp_path / "out/report.html")
    before = contents(tmp_path / "out")
    monkeypatch.setattr(outputs, "digest", full_disk)
    cli("report", model, tmp_path / "new.csv", "--out", tmp_path / "out/report.html", ok=False)
    assert contents(tmp_path / "out") == before


def test_a_file_that_cannot_be_replaced_brings_back_the_others(tmp_path):
    for name in ("a", "a.partial", "b.partial", "c"):
        (tmp_path / name).write_text(name)
    with pytest.raises(FileNotFoundError):
        replace_all([(tmp_path / f"{name}.partial", tmp_path / name) for name in "abc"])
    assert contents(tmp_path) == {tmp_path / "a": b"a", tmp_path / "c": b"c"}


def test_a_writer_that_is_killed_among_its_renames_leaves_all_the_new_files(tmp_path):
    code = """
import pathlib, sys
from promptaste.files import atomic_paths
with atomic_paths(map(pathlib.Path, sys.argv[1:])) as partials:
    for partial in partials.values():
        partial.write_text("new")
"""
    paths = [tmp_path / str(number) for number in range(100)]
    writer = subprocess.Popen([sys.executable, "-c", code, *paths], start_new_session=True)
    while not paths[0].exists() and writer.poll() is None:
        pass
    if writer.returncode is None:
        os.killpg(writer.pid, signal.SIGKILL)
    writer.wait()
    deadline = time.monotonic() + 20
    while not paths[-1].exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert [path.read_text() for path in paths] == ["new"] * 100
