"""The install of docs/install.md that has only what `extract`, `report` and `serve` need."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import httpx
import pytest
from conftest import EXAMPLES, ROOT
from packaging.requirements import Requirement
from processes import background, eventually, free_port

TEXT = "The room was clean."


def install_lines():
    section = (ROOT / "docs" / "install.md").read_text().partition("## The small install")[2]
    return re.findall(r"^pip install .*", section.split("```")[1], re.MULTILINE)


def test_it_asks_for_the_versions_that_the_package_does():
    small = {line for line in (ROOT / "requirements-small.txt").read_text().splitlines() if not line.startswith("#")}
    assert small < set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])


@pytest.mark.parametrize(
    ("name", "failing"), [("typer", "0.18.0"), ("s3fs", "2025.5.1"), ("fsspec", "2026.6.0"), ("pydantic", "2.10.3")]
)
def test_no_version_that_is_known_to_fail_is_allowed(name, failing):
    needed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    assert failing not in next(each for each in needed if each.name == name).specifier


def test_the_docker_target_runs_the_documented_lines():
    target = (ROOT / "Dockerfile").read_text().partition(" AS small\n")[2].partition("\nFROM ")[0]
    assert re.findall(r"pip install .*(?= \\)", target.replace(" --no-cache-dir", "")) == install_lines()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A new environment, made from the files that Docker copies."""
    source, venv = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("small")
    for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, source / name)
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    for line in install_lines():
        subprocess.run([venv / "bin" / "python", "-m", *shlex.split(line), "-q"], cwd=source, check=True)
    yield venv
    shutil.rmtree(venv)


def run(venv, *arguments, **options):
    return subprocess.run([venv / "bin" / "promptaste", *arguments], capture_output=True, text=True, **options)


@pytest.mark.slow
def test_it_is_under_450_megabytes_and_has_no_torch(small):
    size = sum(path.lstat().st_size for path in small.rglob("*"))
    print(f"The small install takes {size / 1e6:.0f} MB.")
    assert size < 450e6
    assert not {"torch", "prefect", "spacy"} & {path.name for path in small.glob("lib/*/site-packages/*")}


@pytest.mark.slow
def test_it_extracts_reports_and_serves(small, model, extractor, tmp_path):
    (expected,) = extractor.extract([TEXT])[0].model_dump(mode="json")["triplets"]
    done = run(small, "extract", model, "-", input=TEXT)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["triplets"] == [{"text_column": "text", **expected}]

    done = run(small, "report", model, EXAMPLES, "--out", tmp_path / "report.html")
    assert done.returncode == 0, done.stderr
    assert "NEG" in (tmp_path / "report-tables" / "findings.csv").read_text()

    port = free_port()
    with background([small / "bin" / "promptaste", "serve", model, "--port", port], tmp_path / "log"):
        answer = eventually(lambda: httpx.post(f"http://127.0.0.1:{port}/extract", json={"texts": [TEXT]}))
    assert answer.json()["results"][0]["triplets"] == [expected]


@pytest.mark.slow
def test_it_names_the_library_that_other_work_needs(small, model, tmp_path):
    missing = {
        "pyarrow": ["extract", model, EXAMPLES, "--out", "out.parquet"],
        "torch": ["extract", model, EXAMPLES, "--device", "cuda"],
        r"\w+": ["build", "hotel"],
    }
    for library, arguments in missing.items():
        done = run(small, *arguments, cwd=tmp_path)
        assert done.returncode == 1
        assert re.match(f"Error: This needs {library},", done.stderr.splitlines()[-1])
