"""Machines that share nothing but a real S3 server. A machine is a home."""

import json
import multiprocessing
import os
import time
import uuid
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from conftest import EXAMPLES, cli
from processes import eventually, free_port
from publishing import publish
from seaweed import BUCKET, KEY, SECRET

import promptaste
from promptaste import progress
from promptaste.files import sha256
from promptaste.running.remembering import RememberingExtractor
from promptaste.schemas.errors import OutageError, PromptasteError
from promptaste.schemas.manifest import Plan
from promptaste.schemas.model import Decision
from promptaste.schemas.remote import Pointer
from promptaste.store import artifacts, inputs, pruning, remote, remote_leases, reports
from promptaste.store.versions import Versions

PLAN = Plan(stage="test", version=1, settings={})


class Bucket:
    def __init__(self, files, root):
        self.files, self.root = files, root

    def names(self):
        return {name.removeprefix(f"{self.root}/") for name in self.files.find(self.root) if name != self.root}

    def read(self, name):
        return self.files.cat_file(f"{self.root}/{name}")

    def write(self, name, content):
        self.files.pipe_file(f"{self.root}/{name}", content.encode())


@pytest.fixture
def bucket(s3, monkeypatch):
    root = f"{BUCKET}/{uuid.uuid4().hex}"
    for name, value in (s3.env | {"PROMPTASTE_REMOTE": f"s3://{root}"}).items():
        monkeypatch.setenv(name, value)
    return Bucket(s3.files, root)


@pytest.fixture
def move_to(monkeypatch, tmp_path):
    return lambda machine: monkeypatch.setenv("PROMPTASTE_HOME", str(tmp_path / machine))


def writing(text):
    return lambda out: (out.folder / "result.txt").write_text(text)


def result_of(artifact):
    return (artifacts.folder_of(artifact) / "result.txt").read_text()


def object_of(path):
    return f"objects/{sha256(path)}.promptaste"


def test_an_artifact_is_made_once_and_its_lineage_is_known_without_its_inputs(bucket, move_to):
    first = artifacts.make(PLAN, writing("one"))
    plan = Plan(stage="next", version=1, settings={}, inputs=[first])
    second = artifacts.make(plan, writing("two"))
    move_to("other")
    assert artifacts.make(plan, writing("again")) == second and result_of(second) == "two"
    assert list(artifacts.lineage(second)) == [first.key, second.key]
    assert not artifacts.folder_of(first).exists()
    assert not artifacts.folder_of(second).stat().st_mode & 0o077


def test_an_upload_that_is_cut_short_leaves_no_manifest_and_is_finished_later(bucket, monkeypatch):
    upload = remote.Remote.upload
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(remote.Remote, "upload", lambda *given: 1 / 0 if bucket.names() else upload(*given))
        artifacts.make(PLAN, writing("one"))
    assert [name.split("/")[0] for name in bucket.names()] == ["objects"]
    assert result_of(artifacts.make(PLAN, writing("again"))) == "one"
    assert len(bucket.names()) == 3


@pytest.mark.parametrize("part", ["result.txt", "manifest.json", "parcel"])
@pytest.mark.parametrize(("mender", "expected"), [("home", "one"), ("other", "again")])
def test_a_damaged_object_is_sent_or_made_again(bucket, move_to, part, mender, expected):
    made = artifacts.make(PLAN, writing("one"))
    name = f"artifacts/test/{made.key}.promptaste" if part == "parcel" else object_of(artifacts.folder_of(made) / part)
    bucket.write(name, "rot")
    move_to("other")
    assert artifacts.find("test", made.key) is None
    move_to(mender)
    artifacts.make(PLAN, writing("again"))
    move_to("third")
    assert result_of(artifacts.find("test", made.key)) == expected


def test_a_worker_gets_the_very_input_that_the_run_has(bucket, move_to, monkeypatch):
    with monkeypatch.context() as alone:
        alone.delenv("PROMPTASTE_REMOTE")
        artifacts.make(PLAN, writing("on other hardware"))
    move_to("parent")
    wanted = artifacts.make(PLAN, writing("one"))
    move_to("home")
    assert artifacts.require(wanted) and result_of(wanted) == "one"


def test_another_machine_goes_on_from_the_latest_checkpoint(bucket, move_to):
    def die(out):
        for step in "12":
            (path := out.scratch / "checkpoint.pt").write_text(step)
            eventually(lambda path=path: progress.report("Training", 1, 3) or sha256(path) in str(bucket.names()))
        raise RuntimeError

    with pytest.raises(RuntimeError):
        artifacts.make(PLAN, die)
    assert len(bucket.names()) == 2
    move_to("other")
    made = artifacts.make(PLAN, lambda out: writing((out.scratch / "checkpoint.pt").read_text())(out))
    assert result_of(made) == "2"
    assert len(bucket.names()) == 3


@pytest.mark.parametrize("name", ["../../../../outside", "ABSOLUTE", "..", "..\\outside", "C:outside", ""])
def test_a_hostile_manifest_writes_nothing_outside_the_store(bucket, move_to, tmp_path, name):
    made = artifacts.make(PLAN, writing("one"))
    where = f"artifacts/test/{made.key}.promptaste"
    parcel = json.loads(bucket.read(where))
    parcel["files"][name.replace("ABSOLUTE", str(tmp_path / "outside"))] = parcel["files"]["result.txt"]
    bucket.write(where, json.dumps(parcel))
    move_to("other")
    assert artifacts.find("test", made.key) is None
    assert not list(tmp_path.rglob("*outside"))


@pytest.mark.parametrize("change", [{"id": "../../outside"}, {"files": {"../outside": "0" * 64}}])
def test_a_model_that_names_a_path_is_refused(model, tmp_path, change):
    info = json.loads((model / "promptaste.json").read_text())
    (tmp_path / "promptaste.json").write_text(json.dumps(info | change))
    with pytest.raises(PromptasteError, match="is no model folder"):
        promptaste.load(tmp_path)


def test_a_newer_format_is_refused_and_left_alone(bucket):
    name = f"artifacts/test/{artifacts.key_of(PLAN)}.promptaste"
    bucket.write(name, '{"format": 99}')
    with pytest.raises(PromptasteError, match="newer PromptASTE"):
        artifacts.make(PLAN, writing("one"))
    assert bucket.names() == {name}


def test_any_machine_loads_lists_and_rolls_back(bucket, move_to, model):
    publish(model, "first")
    move_to("second")
    publish(model, "second")
    move_to("third")
    assert (promptaste.load("hotel").folder / "README.md").read_text() == "second"
    assert "hotel@1 is now current" in cli("rollback", "hotel").stdout
    move_to("fourth")
    listed = cli("versions", "--lineage").stdout
    assert "hotel@1 (current)" in listed and "hotel@2:" in listed and "assembly" in listed
    assert cli("extract", "hotel", EXAMPLES).stdout == cli("extract", model, EXAMPLES).stdout
    os.truncate(Versions("hotel").folder(1) / "model.onnx", 5)
    assert promptaste.load("hotel").folder.name == "1"

    bucket.write("domains/hotel/current/3.promptaste", "rot")
    assert "promptaste rollback hotel N" in cli("extract", "hotel", EXAMPLES, ok=False).stderr
    cli("rollback", "hotel", 2)
    assert Versions("hotel").current() == 2


def test_a_damaged_version_is_refused_and_mended_by_building_again(bucket, move_to, model):
    publish(model)
    bucket.write(object_of(model / "model.onnx"), "rot")
    move_to("other")
    assert "has a damaged file" in cli("extract", "hotel", EXAMPLES, ok=False).stderr
    move_to("home")
    assert publish(model).number == 1
    move_to("other")
    cli("extract", "hotel", EXAMPLES)


def test_a_publisher_that_is_overtaken_decides_again(bucket, move_to, model):
    mine, incumbents = publish(model, "mine", domain="spa"), []
    versions = Versions("hotel")

    def decide():
        incumbents.append(versions.incumbent())
        if len(incumbents) == 1:
            move_to("other")
            publish(model, "theirs")
            move_to("home")
        return Decision(promoted=incumbents[-1] is None, reasons=())

    assert not versions.publish(mine.model, mine.data, [], decide).decision.promoted
    assert (incumbents, versions.current(), len(versions.all())) == ([None, 1], 1, 2)


def test_one_of_many_writers_wins_a_name(bucket):
    with ThreadPoolExecutor(4) as pool:
        for name in "ab":
            won = list(pool.map(remote.configured().create, name * 4, [Pointer(number=n) for n in range(1, 5)]))
            assert won.count(True) == 1
            assert remote.configured().read(name, Pointer).number == won.index(True) + 1


def publish_from(home, model, env):
    os.environ.update(env, PROMPTASTE_HOME=str(home))
    return [publish(model, f"{home.name}{number}").number for number in range(3)]


def test_two_publishers_at_once_lose_nothing(bucket, model, tmp_path):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        first, second = pool.map(publish_from, [tmp_path / "a", tmp_path / "b"], [model] * 2, [dict(os.environ)] * 2)
    cards = [(promptaste.load(f"hotel@{number}").folder / "README.md").read_text() for number in first + second]
    assert cards == ["a0", "a1", "a2", "b0", "b1", "b2"]
    assert Versions("hotel").current() in (first[-1], second[-1])


def test_pruning_from_an_empty_machine_takes_only_what_the_store_made_and_nobody_needs(bucket, move_to, model):
    theirs = {f"objects/{'0' * 64}", "artifacts/test/notes.txt", "domains/hotel/9", "leases/runs/x", "reports/a.html"}
    for name in theirs:
        bucket.write(name, "mine")
    for tag in "abcd":
        publish(model, tag, promoted=tag == "a")
    pinned, unused = inputs.keep([EXAMPLES]), artifacts.make(PLAN, writing("unused"))
    pruning.pin([Versions("hotel").folder(3)], [pinned])
    unused_file, before = object_of(artifacts.folder_of(unused) / "result.txt"), bucket.names()
    with pruning.lease():
        assert "nothing was pruned" in cli("prune", home=artifacts.home().with_name("other"), ok=False).stderr
    move_to("other")
    assert unused_file in cli("prune", "--keep", 1, "--dry-run").stdout
    assert bucket.names() == before

    cli("prune", "--keep", 1)
    assert theirs <= bucket.names() and unused_file not in bucket.names()
    kept = Versions("hotel").all()
    assert [version.number for version in kept if Versions("hotel").is_intact(version.number)] == [1, 3, 4]
    assert all(artifacts.require(version.model) and artifacts.require(version.data) for version in kept)
    assert inputs.file_of(pinned).read_bytes() == EXAMPLES.read_bytes()
    move_to("home")
    cli("prune", "--keep", 1)
    assert not Versions("hotel").folder(2).exists() and not artifacts.folder_of(unused).exists()


def test_versions_from_before_the_remote_store_are_kept_apart(bucket, model, monkeypatch):
    without = {"PROMPTASTE_REMOTE": ""}
    with monkeypatch.context() as alone:
        alone.delenv("PROMPTASTE_REMOTE")
        own = publish(model, "own")
    assert not bucket.names()
    assert [publish(model, tag).number for tag in "ab"] == [1, 2]
    cli("prune", "--keep", 1)
    assert "hotel@1 (current)" in cli("versions", env=without).stdout
    assert artifacts.folder_of(own.model).exists()


def test_a_run_waits_for_a_prune_and_a_dead_one_s_lease_expires(bucket, monkeypatch):
    store = remote.configured()
    with ThreadPoolExecutor(1) as pool:
        with remote_leases.alone(store):
            run = pool.submit(remote_leases.using(store)(lambda: None))
            eventually(lambda: store.sizes(remote_leases.RUNS))
            time.sleep(0.5)
            assert not run.done()
        run.result()
    bucket.write(f"{remote_leases.RUNS}/dead.promptaste", "{}")
    cli("prune", ok=False)
    monkeypatch.setattr(remote_leases, "LIFE", timedelta(0))
    cli("prune")
    assert not bucket.names()


@pytest.mark.parametrize(("field", "file"), [("topic_map", "page-topics.csv"), ("issues", "page-issues.toml")])
def test_an_edited_file_in_the_store_is_used_and_an_edit_during_a_run_is_kept(bucket, field, file):
    name = f"reports/hotel/{file}"
    bucket.write(name, "edited")
    with reports.delivered(remote.configured(), "Hotel", reports.Delivery(Path("page.html"), None, None)) as files:
        assert getattr(files, field).read_text() == "edited"
        files.page.write_text("report")
        bucket.write(name, "edited again")
    assert (bucket.read(name), bucket.read("reports/hotel/page.html")) == (b"edited again", b"report")


def test_the_issue_file_of_a_config_only_starts_that_of_the_store(bucket, tmp_path):
    (given := tmp_path / "mine.toml").write_text("mine")
    for expected in ("mine", "mine, extended"):
        with reports.delivered(remote.configured(), "Hotel", reports.Delivery(Path("page.html"), None, given)) as files:
            assert files.issues.read_text() == expected
            files.issues.write_text("mine, extended")
            files.page.write_text("report")


@pytest.mark.parametrize("name", ["manifest.json", "export 12:30.csv.gz", "é" * 120 + ".csv"])
def test_an_input_of_any_name_keeps_its_content_and_suffixes(tmp_path, name):
    (path := tmp_path / name).write_text("mine")
    kept = inputs.file_of(inputs.keep([path]))
    assert (kept.read_text(), kept.suffixes) == ("mine", path.suffixes)


def test_results_from_another_machine_are_not_computed_again(extractor, move_to):
    theirs = RememberingExtractor(extractor)
    expected = theirs.extract(["The room was dirty."])
    move_to("other")
    ours = RememberingExtractor(extractor)
    ours.memory.absorb(theirs.memory.path)
    assert (ours.extract(["The room was dirty."]), ours.computed) == (expected, 0)


def test_an_outage_is_not_taken_for_a_missing_version(bucket, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("PROMPTASTE_REMOTE_WAIT", "0")
    with pytest.raises(OutageError, match="does not answer"):
        Versions("hotel").is_intact(1)


def test_credentials_are_neither_stored_nor_shown(bucket, model, home):
    publish(model)
    stored = [*map(bucket.read, bucket.names()), *(path.read_bytes() for path in home.rglob("*") if path.is_file())]
    shown = [
        cli("versions", env={"PROMPTASTE_REMOTE": url} | more, ok=False).stderr
        for url, more in [
            (f"s3://{KEY}:{SECRET}@{BUCKET}", {}),
            (f"s3://{BUCKET}?secret={SECRET}", {}),
            (f"s3://{bucket.root}/other", {"AWS_SECRET_ACCESS_KEY": f"{SECRET}-wrong"}),
        ]
    ]
    assert all("credentials" in message for message in shown)
    assert not any(word.encode() in text for text in (*stored, *map(str.encode, shown)) for word in (KEY, SECRET))
