import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import GOLD, cli

import promptaste
from promptaste.evaluation import gate
from promptaste.evaluation.gold import score_model
from promptaste.extraction.folder import copy_model
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Plan
from promptaste.schemas.model import Decision
from promptaste.schemas.triplets import Example
from promptaste.store import artifacts, pruning
from promptaste.store.versions import DATA_CARD_FILE, Versions


@pytest.fixture
def publish(model):
    """Adds a version of `hotel`. Versions differ only in their cards."""

    def write_data(out):
        out.write(Example, [Example(text="We left.")])
        (out.folder / DATA_CARD_FILE).write_text("# Data")

    def publish(tag, promoted=True):
        def write_model(out):
            copy_model(model, out.folder)
            (out.folder / "README.md").write_text(tag)

        data = artifacts.make(Plan(stage="assembly", version=1, settings={}), write_data)
        made = artifacts.make(Plan(stage="packaging", version=1, settings={"tag": tag}, inputs=[data]), write_model)
        return Versions("hotel").publish(made, data, [], lambda: Decision(promoted=promoted, reasons=()))

    return publish


@pytest.fixture
def versions(publish):
    publish("first")
    return Versions("hotel")


def test_builds_at_once_get_a_version_each(versions, publish):
    with ThreadPoolExecutor(2) as pool:
        assert {version.number for version in pool.map(publish, "ab")} == {2, 3}
    assert promptaste.load("Hotel").folder == versions.folder(3)


def test_a_full_disk_leaves_the_current_version_alone(versions, publish, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    publish("a", promoted=False)
    shutil.rmtree(versions.folder(2))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        publish("a")
    assert ([version.number for version in versions.all()], versions.current()) == ([1], 1)
    assert publish("a").number == versions.current() == 2


def test_rolling_back_skips_rejected_versions_and_refuses_damaged_ones(versions, publish):
    publish("rejected", promoted=False)
    publish("third")
    assert versions.roll_back() == versions.current() == 1
    os.truncate(versions.folder(3) / "model.onnx", 10)
    with pytest.raises(PromptasteError, match="damaged"):
        versions.roll_back(3)
    assert versions.current() == 1
    assert promptaste.load("hotel@2").folder == versions.folder(2)


def test_pruning_keeps_what_is_current_recent_pinned_or_in_use(versions, publish, home):
    for tag in "abc":
        publish(tag, promoted=False)
    pruning.pin([versions.folder(3)])
    with pruning.lease():
        assert "nothing was pruned" in cli("prune", "--keep", 1, ok=False).stderr
    before = sorted(home.rglob("*.json"))
    assert str(versions.folder(2)) in cli("prune", "--keep", 1, "--dry-run").stdout
    assert sorted(home.rglob("*.json")) == before

    cli("prune", "--keep", 1)
    assert [version.number for version in versions.all()] == [1, 3, 4]
    assert len(list(home.glob("artifacts/packaging/*"))) == 3
    for path in home.glob("artifacts/*/*/manifest.json"):
        assert all(artifacts.find(i["stage"], i["key"]) for i in json.loads(path.read_text())["plan"]["inputs"])


def test_the_gate_wants_sane_behaviour_and_no_loss_on_gold(model, extractor, tmp_path):
    (tmp_path / "gold.txt").write_text(GOLD)
    ours = [score_model(extractor, tmp_path / "gold.txt", "gold")]
    mute = promptaste.load(model, threshold=1)
    theirs = [score_model(mute, tmp_path / "gold.txt", "gold")]
    aspects = ["room", "staff", "food", "service", "pool"]
    assert gate.decide(extractor, aspects, ours, theirs, 0).promoted
    assert not gate.decide(mute, aspects, ours, theirs, 0).promoted
    assert gate.decide(extractor, aspects, theirs, ours, 0).reasons[0].startswith("Failed: F1 on gold is 0.0")
    assert gate.decide(extractor, aspects, theirs, ours, 100).promoted
