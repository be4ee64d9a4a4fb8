"""Writing an output harms nothing that was there, and leaves nothing else behind."""

import os
import signal
import stat
import subprocess
import sys

import pytest
from conftest import EXAMPLES, cli

from promptaste.files import atomic_path, write_text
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
