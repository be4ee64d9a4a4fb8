"""Commands with no model named make the general one, once, and then need nothing but it."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from conftest import EXAMPLES, cli, run, stage_states

import promptaste
from promptaste.schemas.errors import PromptasteError
from promptaste.store.versions import Versions

REVIEW = "The room was great."


@pytest.fixture(scope="module")
def first(drill, prefect, tmp_path_factory):
    """A folder with the store `home` after its first command, and that command."""
    folder = tmp_path_factory.mktemp("first")
    env = prefect | {"PROMPTASTE_RECIPE": str(drill)}
    return folder, run("extract", "-", input=REVIEW, home=folder / "home", cwd=folder, env=env)


@pytest.fixture
def store(first, monkeypatch):
    monkeypatch.setenv("PROMPTASTE_HOME", str(first[0] / "home"))


def test_the_first_command_says_what_it_does_and_keeps_its_output_clean(first, store):
    _, done = first
    assert "no general model yet" in done.stderr
    assert "general-training" in stage_states(done)
    assert not {"aspect-prompting", "drafting"} & set(stage_states(done))
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == [REVIEW]
    (version,) = Versions("general").all()
    assert promptaste.load("general").info == promptaste.load("general@1").info == version.info
    assert not [source for source in version.info.sources if "roberta" in source or "SmolLM" in source]


def test_a_later_report_needs_neither_prefect_nor_torch(store, tmp_path):
    script = (
        "import sys; from promptaste.deployments.cli import app\n"
        "app(sys.argv[1:], standalone_mode=False); assert not {'torch', 'prefect'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script, "report", EXAMPLES]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "no general model yet" not in done.stderr
    assert "--reviews" in done.stderr
    assert f"What reviews say: {EXAMPLES.name}" in (tmp_path / "report.html").read_text()


def test_analyse_takes_the_reviews_alone(store, model):
    named = promptaste.analyse("general", EXAMPLES)
    for report in (promptaste.analyse(EXAMPLES), promptaste.analyse(reviews=EXAMPLES)):
        pd.testing.assert_frame_equal(report.reviews, named.reviews)
        assert "--reviews" in report.digest
    assert len(promptaste.analyse([REVIEW]).reviews) == 1
    assert "--reviews" not in promptaste.analyse(model, EXAMPLES).digest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "absent.csv"], "absent.csv"),
        (["report", EXAMPLES, "--by", "absent"], "absent"),
        (["report", EXAMPLES, "--out", "page.pdf"], "page.pdf"),
        (["extract", EXAMPLES, "--out", "rows.pdf"], "rows.pdf"),
        (["extract", EXAMPLES, "--threshold", "7"], "threshold"),
        (["extract", "general", EXAMPLES], "promptaste build general"),
        (["extract", "hotel", EXAMPLES, EXAMPLES], "one file"),
    ],
)
def test_what_would_be_refused_costs_no_build(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("a build was started"))
    assert message in cli(*arguments, ok=False).stderr


def test_a_build_that_fails_is_an_error_of_the_caller(monkeypatch, capfd):
    monkeypatch.setenv("PROMPTASTE_RECIPE", "quickest")
    with pytest.raises(PromptasteError, match="could not be made"):
        promptaste.analyse([REVIEW])
    assert "'quickest' is neither a file" in capfd.readouterr().err


@pytest.mark.parametrize("options", [["--reviews", EXAMPLES], ["--recipe", "paper-cpu"]])
def test_the_general_model_learns_from_the_corpus_alone(options, prefect, home):
    assert "name a domain" in cli("build", "General", *options, ok=False).stderr
    assert not (home / "artifacts").exists()
