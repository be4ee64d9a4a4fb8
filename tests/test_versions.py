import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import publishing
import pytest
from conftest import cli

import promptaste
from promptaste.files import sha256
from promptaste.schemas.errors import PromptasteError
from promptaste.store import artifacts, pruning
from promptaste.store.versions import Versions


@pytest.fixture
def publish(model):
    """Adds a version of `hotel`. Versions differ only in their cards."""
    return partial(publishing.publish, model)


@pytest.fixture
def remote_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPTASTE_REMOTE", (tmp_path / "remote").as_uri())
    return tmp_path / "remote"


@pytest.fixture(params=["on one machine", "remote"])
def either_store(request):
    if request.param == "remote":
        request.getfixturevalue("remote_folder")


def numbers():
    return [version.number for version in Versions("hotel").all()]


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


def test_a_rollback_returns_to_what_was_current_and_never_to_what_was_rolled_back_from(either_store, versions, publish):
    publish("second")
    assert versions.roll_back() == 1
    publish("third")
    publish("fourth")
    assert [versions.roll_back(), versions.roll_back()] == [3, 1]
    with pytest.raises(PromptasteError, match="no earlier version"):
        versions.roll_back()


def test_a_rollback_undoes_a_choice_by_hand_or_a_build_that_gave_an_earlier_version(either_store, versions, publish):
    publish("second", promoted=False)
    versions.roll_back(2)
    publish("third")
    assert publish("first").number == versions.current() == 1
    assert [versions.roll_back(), versions.roll_back()] == [3, 2]


def test_the_moves_that_an_earlier_release_left_in_a_remote_store_are_followed(remote_folder, publish):
    for tag in "abc":
        publish(tag)
    for turn, number in enumerate([1, 2, 1, 3], start=1):
        (remote_folder / f"domains/hotel/current/{turn}.promptaste").write_text(f'{{"format":1,"number":{number}}}')
    assert Versions("hotel").roll_back() == 1


@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 9)])
def test_with_no_history_a_rollback_goes_to_the_last_promoted_version(versions, publish, home, harm):
    publish("second")
    harm(home / "domains/hotel/history.json")
    publish("third")
    assert [versions.roll_back(), versions.roll_back()] == [2, 1]


def test_pruning_keeps_the_version_to_roll_back_to(either_store, versions, publish):
    for tag in "abc":
        publish(tag, promoted=False)
    publish("new")
    cli("prune")
    assert numbers() == [1, 3, 4, 5]
    assert versions.roll_back() == 1


def test_pruning_keeps_the_last_whole_copy_of_a_version_and_building_again_mends_it(remote_folder, publish, tmp_path):
    version = publish("first")
    record = Versions("hotel").folder(1) / "version.json"
    (remote_folder / f"objects/{sha256(record)}.promptaste").write_text("rot")
    cli("prune")
    assert record.exists() and artifacts.folder_of(version.model).exists()
    assert "nothing was pruned" in cli("prune", home=tmp_path / "other", ok=False).stderr
    assert publish("first").number == 1
    assert "hotel@1 (current)" in cli("versions", home=tmp_path / "other").stdout


@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 9)])
def test_nothing_is_pruned_while_the_current_version_s_manifest_is_lost(remote_folder, versions, publish, home, harm):
    publish("second")
    harm(remote_folder / "domains/hotel/2.promptaste")
    before = {*remote_folder.glob("objects/*"), *home.rglob("*.onnx")}
    assert "hotel/2.promptaste is damaged or missing, so nothing was pruned" in cli("prune", ok=False).stderr
    assert {*remote_folder.glob("objects/*"), *home.rglob("*.onnx")} == before


def test_an_old_version_that_cannot_be_read_is_left_and_stops_no_prune(remote_folder, versions, publish):
    for tag in "abc":
        publish(tag)
    os.truncate(remote_folder / "domains/hotel/1.promptaste", 9)
    cli("prune", "--keep", 1)
    assert [number for number in range(1, 5) if versions.folder(number).exists()] == [1, 3, 4]
