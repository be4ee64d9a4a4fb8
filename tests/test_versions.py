import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import publishing
import pytest
from conftest import cli

import promptaste
from promptaste.schemas.errors import PromptasteError
from promptaste.store import artifacts, pruning
from promptaste.store.versions import Versions


@pytest.fixture
def publish(model):
    """Adds a version of `hotel`. Versions differ only in their cards."""
    return partial(publishing.publish, model)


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
