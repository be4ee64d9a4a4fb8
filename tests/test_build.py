"""The factory on real models, through the command line."""

import json
import os
import resource
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import EXAMPLES, GOLD, ROOT, run, stage_states

import promptaste
from promptaste.evaluation.gold import read_gold
from promptaste.store.versions import Versions

LEARNING = {"training", "packaging", "evaluation"}


@pytest.fixture
def store(built, home):
    return shutil.copytree(built / "home", home)


def completed(done):
    return {stage for stage, state in stage_states(done).items() if state == "Completed"}


def test_a_build_shows_its_data_its_scores_and_its_model(built, built_model):
    output = (built / "output.txt").read_text()
    assert all(part in output for part in ("Top aspects:", "Precision", str(built / "model")))
    assert "No human labels were used" in (built / "model" / "README.md").read_text()
    assert {path.suffix for path in (built / "model").iterdir()} == {".json", ".safetensors", ".onnx", ".md"}
    card = (built / "home" / "domains" / "hotel" / "1" / "data-card.md").read_text()
    stages = "prefix-filling", "kernel-filling", "opinion-free", "drafting", "substitution"
    assert all(f"| {stage} |" in card for stage in stages)
    (result,) = promptaste.load(built_model).extract(["The room was great. The staff was rude."])
    assert [(t.aspect.text, t.polarity) for t in result.triplets] == [("room", "POS"), ("staff", "NEG")]


def test_a_second_build_is_cached_and_loads_no_model(built, store):
    script = (
        "import sys; from promptaste.deployments.cli import app\n"
        "app(sys.argv[1:], standalone_mode=False); assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    arguments = ["build", "hotel", "--recipe", "smoke", "--gold", built / "gold.txt"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    assert len(stage_states(done)) == 16
    assert set(stage_states(done).values()) == {"Cached"}
    assert "Version 1 of hotel" in done.stdout


def test_only_what_changed_or_was_damaged_runs_again(built, store, tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "smoke"\n[training]\nencoder_learning_rate = 0')
    damaged = max(store.glob("artifacts/prefix-filling/*/rows.parquet"))
    before = damaged.read_bytes()
    os.truncate(damaged, 100)
    done = run("build", "hotel", "--recipe", tmp_path / "mine.toml", "--gold", built / "gold.txt")
    assert completed(done) == {"prefix-filling", *LEARNING}
    assert damaged.read_bytes() == before, "a shard made alone differs from the same shard made after others"

    assert "hotel@2 (current)" in run("versions").stdout
    assert "drafting <-" in run("versions", "hotel", "--lineage").stdout
    run("rollback", "hotel")
    assert "hotel@1 (current)" in run("versions").stdout


def test_a_write_that_fails_loses_nothing_and_two_builds_at_once_share_their_work(store, tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "smoke"\n[training]\nencoder_learning_rate = 0')
    build = "build", "hotel", "--recipe", tmp_path / "mine.toml"
    done = run(*build, ok=False, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000_000,) * 2))
    assert "File too large" in done.stderr
    assert Versions("hotel").current() == 1

    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: run(*build, env={"OMP_NUM_THREADS": "1"}), range(2)))
    assert all("Version 2 of hotel" in done.stdout for done in both)
    assert [version.number for version in Versions("hotel").all() if Versions("hotel").is_intact(version.number)] == [
        1,
        2,
    ]
    assert not list(store.glob("work/*"))


def test_generate_writes_the_data_set_and_its_card(store, tmp_path):
    done = run("generate", "hotel", "--recipe", "smoke", "--out", tmp_path / "data.txt")
    assert not completed(done)
    assert len(read_gold(tmp_path / "data.txt")) > 700
    assert "## Drops" in (tmp_path / "data.card.md").read_text()


def test_labels_fine_tune_the_model_and_its_card_says_so(store, tmp_path):
    (tmp_path / "labels.txt").write_text(GOLD)
    done = run("build", "hotel", "--recipe", "smoke", "--labels", tmp_path / "labels.txt", "--out", tmp_path / "tuned")
    assert "drafting" not in completed(done)
    assert "Labels were used: it was fine-tuned on 3 texts" in (tmp_path / "tuned" / "README.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["  "], "domain name is empty"),
        (["hotel", "--recipe", "fast"], "neither a file nor one of smoke"),
        (["hotel", "--recipe", "unknown.toml"], "Cannot load the model 'no such/model'"),
        (["hotel", "--recipe", "smoke", "--gold", "unknown.toml"], "unknown.toml, line 1"),
        (["hotel", "--recipe", "smoke", "--out", "."], "is no model folder"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(tmp_path, home, arguments, message):
    (tmp_path / "unknown.toml").write_text('extends = "smoke"\n[parser]\nencoder = "no such/model"')
    done = run("build", *arguments, cwd=tmp_path, ok=False)
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not (home / "artifacts").exists()


@pytest.mark.slow
def test_the_wheel_builds_and_extracts_beside_the_user_s_own_modules(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "demo", "*.egg-info")
    )
    subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True, capture_output=True)
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python", "install", "--no-deps"]
    subprocess.run([*pip, *source.glob("dist/*.whl")], check=True, capture_output=True)
    # It borrows this environment's libraries. A path in a .pth file does not bring the editable install along.
    (next(venv.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)
    for name in ("schemas", "tasks", "flows"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")

    def python(code):
        return subprocess.run(
            [venv / "bin" / "python", "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout

    domain = "café/bar & grill"
    assert python("import promptaste; print(promptaste.__file__)").startswith(str(venv))
    python(f"from promptaste import flows; flows.build({domain!r}, 'smoke', reviews={str(EXAMPLES)!r})")
    command = [venv / "bin" / "promptaste", "extract", domain, "-"]
    done = subprocess.run(
        command, input="The service was terrible.", cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert [t["polarity"] for t in json.loads(done.stdout)["triplets"]] == ["NEG"]
    assert "| reviews |" in next(tmp_path.glob("home/domains/*/1/data-card.md")).read_text()
