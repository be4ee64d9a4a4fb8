import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import run

import promptaste
from promptaste.evaluation import gate
from promptaste.evaluation.gold import score_model
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Plan
from promptaste.schemas.model import Decision
from promptaste.store import artifacts, pruning
from promptaste.store.versions import Versions


@pytest.fixture
def versions(built, home):
    shutil.copytree(built / "home", home)
    return Versions("hotel")


def publish(versions, tag, promoted=True):
    """Another version, which differs from the first only in its card."""
    first = versions.all()[0]

    def copy(out):
        shutil.copytree(artifacts.folder_of(first.model), out.folder, dirs_exist_ok=True)
        (out.folder / artifacts.MANIFEST_FILE).unlink()
        (out.folder / "README.md").write_text(tag)

    inputs = artifacts.read_manifest(artifacts.folder_of(first.model)).plan.inputs
    model = artifacts.make(Plan(stage="packaging", version=1, settings={"tag": tag}, inputs=inputs), copy)
    return Versions("hotel").publish(model, first.data, [], lambda: Decision(promoted=promoted, reasons=()))


def test_builds_at_once_get_a_version_each(versions):
    with ThreadPoolExecutor(2) as pool:
        assert {version.number for version in pool.map(lambda tag: publish(versions, tag), "ab")} == {2, 3}
    assert promptaste.load("Hotel").folder == versions.folder(3)


def test_a_full_disk_leaves_the_current_version_alone(versions, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    publish(versions, "a", promoted=False)
    shutil.rmtree(versions.folder(2))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        publish(versions, "a")
    assert ([version.number for version in versions.all()], versions.current()) == ([1], 1)
    assert publish(versions, "a").number == versions.current() == 2


def test_rolling_back_skips_rejected_versions_and_refuses_damaged_ones(versions):
    publish(versions, "rejected", promoted=False)
    publish(versions, "third")
    assert versions.roll_back() == versions.current() == 1
    os.truncate(versions.folder(3) / "model.safetensors", 10)
    with pytest.raises(PromptasteError, match="damaged"):
        versions.roll_back(3)
    assert versions.current() == 1
    assert promptaste.load("hotel@2").folder == versions.folder(2)


def test_pruning_keeps_what_is_current_recent_pinned_or_in_use(versions, home):
    for tag in "abc":
        publish(versions, tag, promoted=False)
    pruning.pin([versions.folder(3)])
    with pruning.lease():
        assert "nothing was pruned" in run("prune", "--keep", 1, ok=False).stderr
    before = sorted(home.rglob("*.json"))
    assert str(versions.folder(2)) in run("prune", "--keep", 1, "--dry-run").stdout
    assert sorted(home.rglob("*.json")) == before

    run("prune", "--keep", 1)
    assert [version.number for version in versions.all()] == [1, 3, 4]
    assert len(list(home.glob("artifacts/packaging/*"))) == 3
    for path in home.glob("artifacts/*/*/manifest.json"):
        assert all(artifacts.find(i["stage"], i["key"]) for i in json.loads(path.read_text())["plan"]["inputs"])


def test_the_gate_wants_sane_behaviour_and_no_loss_on_gold(built, model, extractor):
    ours = [score_model(extractor, built / "gold.txt", "gold")]
    mute = promptaste.load(model, threshold=1)
    theirs = [score_model(mute, built / "gold.txt", "gold")]
    aspects = ["room", "staff", "food", "service", "pool"]
    assert gate.decide(extractor, aspects, ours, theirs, 0).promoted
    assert not gate.decide(mute, aspects, ours, theirs, 0).promoted
    assert gate.decide(extractor, aspects, theirs, ours, 0).reasons[0].startswith("Failed: F1 on gold is 0.0")
    assert gate.decide(extractor, aspects, theirs, ours, 100).promoted
