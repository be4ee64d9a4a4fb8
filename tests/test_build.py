"""The factory through the command line: once on real models, and then around a tiny network."""

import json
import os
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

import pytest
from conftest import EXAMPLES, GOLD, ROOT, cli, run, stage_states
from labelled import labels

import promptaste
from promptaste.evaluation.gold import read_gold
from promptaste.schemas.arrow import read_rows
from promptaste.schemas.graph import Graph
from promptaste.schemas.triplets import Example
from promptaste.store import artifacts
from promptaste.store.versions import Versions

LEARNING = {"training", "packaging", "evaluation"}
LEARNED = "The room was great. The staff was rude."
LEARNED_LABELS = [("room", "great", "POS"), ("staff", "rude", "NEG")]


@pytest.fixture(scope="module")
def drilled(built, drill, prefect, tmp_path_factory):
    """A store with one build of the drill. It takes the smoke build's prompting as it is."""
    home = tmp_path_factory.mktemp("drilled")
    for stage in ("aspect-prompting", "opinion-prompting"):
        shutil.copytree(built / "home" / "artifacts" / stage, home / "artifacts" / stage)
    cli("build", "hotel", "--recipe", drill, "--gold", built / "gold.txt", home=home)
    return home


@pytest.fixture
def store(drilled, home):
    return shutil.copytree(drilled, home)


@pytest.fixture
def recipe(drill, tmp_path):
    """Writes a recipe that extends the drill."""

    def write(changes):
        (tmp_path / "mine.toml").write_text(f'extends = "{drill}"\n{changes}')
        return tmp_path / "mine.toml"

    return write


def completed(done):
    return {stage for stage, state in stage_states(done).items() if state == "Completed"}


def found(model):
    return labels(*promptaste.load(model).extract([LEARNED]))


def test_a_build_shows_its_data_its_scores_and_its_model(built):
    output = (built / "output.txt").read_text()
    assert all(part in output for part in ("Top aspects:", "Precision", str(built / "model")))
    assert "No human labels were used" in (built / "model" / "README.md").read_text()
    assert {path.suffix for path in (built / "model").iterdir()} == {".json", ".safetensors", ".onnx", ".md"}
    card = (built / "home" / "domains" / "hotel" / "1" / "data-card.md").read_text()
    (assembled,) = built.glob("home/artifacts/assembly/*/rows.parquet")
    stages = {example.stage for example in read_rows(assembled, Example)}
    assert stages >= {"prefix-filling", "kernel-filling", "opinion-free", "drafting"}
    stored = [example.stage for example in read_rows(built / "home/domains/hotel/1/data.parquet", Example)]
    assert "plain-kernels" in stored and "opinion-free" not in stored
    assert "| selection | drill |" in card
    (variants,) = built.glob("home/artifacts/substitution/*/rows.parquet")
    assert {example.stage for example in read_rows(variants, Example)} == {"substitution"}
    (history,) = built.glob("home/artifacts/general-training/*/history.json")
    loss = json.loads(history.read_text())["loss"]
    assert mean(loss[-10:]) < 0.8 * mean(loss[:10])


def test_a_model_finds_what_its_data_taught(store):
    assert found("hotel") == LEARNED_LABELS


def test_a_second_build_is_cached_and_loads_no_model(built, prefect, home):
    shutil.copytree(built / "home", home)
    script = (
        "import sys; from promptaste.deployments.cli import app\n"
        "app(sys.argv[1:], standalone_mode=False); assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script, "build", "hotel", "--recipe", "smoke", "--gold", built / "gold.txt"]
    done = subprocess.run(command, env=os.environ | prefect, capture_output=True, text=True, check=True)
    assert stage_states(done) == {stage.name: "Cached" for stage in home.glob("artifacts/*")}
    assert "Version 1 of hotel" in done.stdout


def test_only_what_changed_or_was_damaged_runs_again(built, store, recipe):
    damaged = max(store.glob("artifacts/prefix-filling/*/rows.parquet"))
    before = damaged.read_bytes()
    os.truncate(damaged, 100)
    done = cli("build", "hotel", "--recipe", recipe("training.epochs = 1"), "--gold", built / "gold.txt", "--promote")
    assert completed(done) == {"prefix-filling", *LEARNING}
    assert damaged.read_bytes() == before, "a shard made alone differs from the same shard made after others"

    assert "hotel@2 (current)" in cli("versions").stdout
    assert "drafting <-" in cli("versions", "hotel", "--lineage").stdout
    cli("rollback", "hotel")
    assert "hotel@1 (current)" in cli("versions").stdout


def test_a_write_that_fails_loses_nothing_and_two_builds_at_once_share_their_work(store, recipe, prefect):
    build = "build", "hotel", "--recipe", recipe("training.epochs = 1")
    done = run(
        *build, env=prefect, ok=False, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000,) * 2)
    )
    assert "File too large" in done.stderr
    assert Versions("hotel").current() == 1

    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: run(*build, env=prefect | {"OMP_NUM_THREADS": "1"}), range(2)))
    assert all("Version 2 of hotel" in done.stdout for done in both)
    versions = Versions("hotel")
    assert [version.number for version in versions.all() if versions.is_intact(version.number)] == [1, 2]
    assert not list(store.glob("work/*"))


def test_generate_writes_the_data_set_and_its_card(store, drill, tmp_path):
    done = cli("generate", "hotel", "--recipe", drill, "--out", tmp_path / "data.txt")
    assert set(stage_states(done).values()) == {"Cached"}
    stored = list(read_rows(store / "domains" / "hotel" / "1" / "data.parquet", Example))
    assert len(read_gold(tmp_path / "data.txt")) == len(stored) > 200
    assert "## Drops" in (tmp_path / "data.card.md").read_text()


def test_labels_fine_tune_the_model_and_its_card_says_so(store, drill, tmp_path):
    (tmp_path / "labels.txt").write_text(GOLD)
    done = cli("build", "hotel", "--recipe", drill, "--labels", tmp_path / "labels.txt", "--out", tmp_path / "tuned")
    assert "drafting" not in completed(done)
    assert "Labels were used: it was fine-tuned on 3 texts" in (tmp_path / "tuned" / "README.md").read_text()
    assert promptaste.load(tmp_path / "tuned").info.id != promptaste.load("hotel@1").info.id


def test_merged_domains_make_one_model_from_the_data_of_both(store, drill):
    done = cli("build", "hotel", "--merge", "laptop", "--recipe", drill)
    assert "Version 1 of hotel + laptop" in done.stdout
    assert stage_states(done)["general-training"] == "Cached"
    assert [version.number for version in Versions("hotel").all()] == [1]
    (version,) = Versions("hotel + laptop").all()
    assert version.info.domains == ("hotel", "laptop")

    def texts(*made):
        return {example.text for example in artifacts.rows(Example, *made)}

    parts = artifacts.read_manifest(artifacts.folder_of(version.data)).plan.inputs
    hotel, laptop = map(texts, parts)
    assert hotel == texts(Versions("hotel").all()[0].data) != laptop
    assert texts(version.data) == hotel | laptop
    assert {part.key for part in parts} <= artifacts.lineage(version.model).keys()
    assert found("hotel + laptop") == LEARNED_LABELS


def test_a_student_learns_from_its_teacher_on_the_user_s_reviews(store, drill, recipe, tmp_path):
    (teacher := tmp_path / "teacher.toml").write_text(f'extends = "{drill}"\ngeneral.seed = 1')
    mine = recipe(f'[distillation]\nteacher = "{teacher}"\ntaught = 20')
    done = cli("build", "hotel", "--recipe", mine, "--reviews", EXAMPLES, "--promote")
    made = {"general-filling", "careless-typing", "graph-annotation", "general-training"}
    assert completed(done) == made | {"review-sampling", "distillation", "replay", "training", "packaging"}
    assert done.stderr.index("once for a store") < done.stderr.index("aspect-prompting")
    first, second = Versions("hotel").all()
    assert (first.info.review_sentences, second.data) == (0, first.data)
    assert second.info.review_sentences > 20
    (taught,) = store.glob("artifacts/distillation/*/rows.parquet")
    texts = [graph.example.text for graph in read_rows(taught, Graph)]
    assert len(texts) == 20 and all(text.split()[0] in EXAMPLES.read_text() for text in texts)
    assert second.info.id != first.info.id

    again = cli("build", "hotel", "--recipe", mine, "--reviews", EXAMPLES, "--merge", "laptop")
    assert stage_states(again)["general-training"] == "Cached"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["  "], "domain name is empty"),
        (["hotel", "--recipe", "quickest"], "neither a file nor one of smoke"),
        (["hotel", "--recipe", "unknown.toml"], "Cannot load the model 'no such/model'"),
        (["hotel", "--recipe", "smoke", "--gold", "unknown.toml"], "unknown.toml, line 1"),
        (["hotel", "--recipe", "smoke", "--out", "."], "is no model folder"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(tmp_path, home, prefect, arguments, message):
    (tmp_path / "unknown.toml").write_text('extends = "smoke"\n[parser]\nencoder = "no such/model"')
    done = run("build", *arguments, cwd=tmp_path, env=prefect, ok=False)
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not (home / "artifacts").exists()


@pytest.mark.slow
def test_the_wheel_builds_and_extracts_beside_the_user_s_own_modules(drill, tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "demo", "*.egg-info")
    )
    subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True, capture_output=True)
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python", "install", "--no-deps"]
    subprocess.run([*pip, *source.glob("dist/*.whl")], check=True, capture_output=True)
    # It borrows this environment's libraries. A path in a .pth file does not bring the editable install along.
    libraries = "\n".join(path for path in sys.path if path.endswith("site-packages"))
    (next(venv.glob("lib/*/site-packages")) / "libraries.pth").write_text(libraries)
    shutil.rmtree(source)
    for name in ("schemas", "tasks", "flows"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")

    def python(code):
        done = subprocess.run([venv / "bin" / "python", "-c", code], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    domain = "café/bar & grill"
    assert python("import promptaste; print(promptaste.__file__)").startswith(str(venv))
    python(f"from promptaste import flows; flows.build({domain!r}, {str(drill)!r}, reviews={str(EXAMPLES)!r})")
    command = [venv / "bin" / "promptaste", "extract", domain, "-"]
    done = subprocess.run(
        command, input="The service was terrible.", cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert [t["polarity"] for t in json.loads(done.stdout)["triplets"]] == ["NEG"]
    assert "| reviews |" in next(tmp_path.glob("home/domains/*/1/data-card.md")).read_text()
