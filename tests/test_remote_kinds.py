"""Remote stores other than SeaweedFS: a shared folder, and S3 servers with other habits."""

import errno
import os
import resource
import uuid
from contextlib import contextmanager

import pytest
from conftest import cli
from mock_s3 import serving
from publishing import publish

from promptaste.schemas.errors import OutageError, PromptasteError
from promptaste.schemas.remote import Pointer
from promptaste.store import parcels, pruning, remote
from promptaste.store.versions import Versions


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPTASTE_REMOTE", (tmp_path / "remote").as_uri())
    return tmp_path / "remote"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(remote, "RETRY_SECONDS", 0)
    with serving() as server:
        for name, value in (server.env | {"PROMPTASTE_REMOTE": f"s3://bucket/{uuid.uuid4().hex}"}).items():
            monkeypatch.setenv(name, value)
        yield server


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def start_a_run():
    with pruning.lease():
        pass


@pytest.mark.parametrize("write", ["shared file", "record", "new record"])
def test_a_full_disk_leaves_a_folder_as_it_was(folder, tmp_path, write):
    store = remote.configured()
    (file := tmp_path / "tokenizer.json").write_text("in every version")
    store.write("record", parcels.send(store, [file]))
    before = contents(folder)
    with pytest.raises(OSError, match="too large"), room_for(5):
        if write == "shared file":
            parcels.send(store, [file])
        elif write == "record":
            store.write("record", Pointer(number=1))
        else:
            store.create("new", Pointer(number=1))
    assert contents(folder) == before


def test_a_prune_clears_what_a_killed_upload_left_in_a_folder(folder, model, monkeypatch):
    def die(_):
        raise KeyboardInterrupt

    publish(model)
    before = contents(folder)
    with monkeypatch.context() as killed, pytest.raises(KeyboardInterrupt):
        killed.setattr(os, "fsync", die)
        killed.setattr("pathlib.Path.unlink", lambda *_, **__: None)
        parcels.send(remote.configured(), [model / "model.onnx"])
    assert len(contents(folder)) == len(before) + 1
    cli("prune")
    assert contents(folder) == before and Versions("hotel").is_intact(1)


def test_a_folder_without_links_lets_one_writer_win(folder, monkeypatch):
    def link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", link)
    assert [remote.configured().create("a", Pointer(number=number)) for number in (1, 2)] == [True, False]
    assert remote.configured().read("a", Pointer).number == 1


def test_a_sound_server_is_probed_once_and_left_clean(server):
    conditional = []
    server.habit = lambda request: conditional.extend(request.headers.get_all("if-none-match", []))
    start_a_run()
    start_a_run()
    assert (conditional, server.objects) == (["*", "*"], {})


def test_a_server_that_ignores_the_condition_is_refused_before_a_run_or_a_rollback(server):
    server.habit = lambda request: request.headers.__delitem__("if-none-match")
    with pytest.raises(PromptasteError, match="must honour If-None-Match"):
        start_a_run()
    with pytest.raises(PromptasteError, match="must honour If-None-Match"):
        Versions("hotel").shelf.point_at(Pointer(number=1), 0)
    assert not server.objects


@pytest.mark.parametrize(("status", "code"), [(501, "NotImplemented"), (400, "InvalidArgument")])
def test_a_server_that_rejects_the_condition_stops_a_run_at_its_start(server, status, code):
    server.habit = lambda request: (status, code) if "if-none-match" in request.headers else None
    with pytest.raises(PromptasteError, match=rf"cannot be used \({code}\)") as error:
        start_a_run()
    assert server.seen.count("PUT") == 1
    assert not isinstance(error.value, OutageError) and "AKIA" not in str(error.value)


def test_a_wrong_clock_is_named(server):
    server.habit = lambda _: (403, "RequestTimeTooSkewed")
    with pytest.raises(PromptasteError, match=r"\(RequestTimeTooSkewed\)\. Set this machine's clock"):
        start_a_run()
    assert "RequestTimeTooSkewed" in cli("versions", ok=False).stderr
    assert "clock" in cli("extract", "hotel@1", "-", ok=False).stderr


@pytest.mark.parametrize(
    "fault", [(503, "SlowDown"), (500, "InternalError"), (400, "RequestTimeout"), (409, "ConditionalRequestConflict")]
)
def test_a_passing_fault_is_waited_out(server, fault):
    faults = [fault] * 2
    server.habit = lambda request: faults.pop() if faults and request.command == "PUT" else None
    assert remote.configured().create("a", Pointer(number=1))
    assert server.seen.count("PUT") == 3


@pytest.mark.parametrize(("command", "requests"), [("versions", ["GET"]), ("prune", ["PUT", "PUT"])])
def test_silence_uses_up_the_wait_and_only_a_write_is_tried_again(server, monkeypatch, command, requests):
    monkeypatch.setattr(remote, "WAIT_SECONDS", 1)
    server.habit = lambda _: server.ended.wait() and None
    assert "does not answer" in cli(command, ok=False).stderr
    assert server.seen == requests


def test_uploads_carry_no_checksum_that_a_store_may_not_know(server, tmp_path):
    def as_google(request):
        if any(name.lower().startswith(("x-amz-checksum", "x-amz-sdk-checksum")) for name in request.headers):
            return 403, "SignatureDoesNotMatch"

    server.habit = as_google
    (tmp_path / "file").write_text("content")
    remote.configured().upload(tmp_path / "file", "a")
    assert list(server.objects.values()) == [b"content"]
