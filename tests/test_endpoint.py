"""Requests to an endpoint, against a mock: retries, the cap, the store and the key."""

import os
import sys
import threading
import time
import traceback
from pathlib import Path

import pytest
from mock_endpoint import completion, serving
from processes import background

from promptaste.recipes import load_recipe
from promptaste.schemas.endpoint import Message, Reply, Request, WriterSettings
from promptaste.schemas.errors import OutageError, PromptasteError
from promptaste.store.artifacts import rows
from promptaste.store.replies import Order
from promptaste.writing.by_endpoint import WrittenSentence

KEY = "sk-Secret123"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    with serving() as server:
        yield server


def order(url, count=1, private=False, **settings):
    asked = [Request(messages=[Message(role="user", content=f"Okonkwo {i}")], reply_schema={}) for i in range(count)]
    settings = WriterSettings(url=url, model="mock", **({"key_variable": "TEST_KEY", "retries": 1} | settings))
    return Order("writer", settings, asked, WrittenSentence, private)


def asked(server):
    return [request["body"]["messages"][-1]["content"] for request in server.seen]


def test_requests_run_side_by_side_and_are_never_sent_again(server):
    together = threading.Barrier(3, timeout=20)
    server.faults = [{}, *[{"wait": together.wait}] * 3]
    first = order(server.url, 4, side_by_side=3, retries=0).replies()
    assert len({reply.content for reply in rows(Reply, *first)}) == 4
    larger = order(server.url, 6, side_by_side=1, timeout=9, max_requests=2, key_variable="")
    assert "needs 2 requests" in str(larger) and "4 more are answered" in str(larger)
    assert larger.replies()[:4] == first
    assert sorted(asked(server)) == [f"Okonkwo {i}" for i in range(6)]


@pytest.mark.parametrize("fault", [{"status": 429}, {"status": 500}, {"headers": {"content-length": 9999}}])
def test_a_passing_fault_is_retried_and_a_lasting_one_is_an_outage(server, fault):
    server.faults = [fault] * 3
    with pytest.raises(OutageError, match="run it again"):
        order(server.url).replies()
    assert len(order(server.url).replies()) == 1
    assert len(server.seen) == 4


def test_a_retry_waits_as_long_as_the_server_asks(server):
    server.faults = [{"status": 429, "headers": {"retry-after-ms": 700}}]
    order(server.url).replies()
    assert server.seen[1]["time"] - server.seen[0]["time"] >= 0.7


def test_a_server_that_hangs_is_given_up_on(server):
    server.faults = [{"wait": server.ended.wait}]
    with pytest.raises(OutageError, match=r"timeout of 0\.2 s"):
        order(server.url, timeout=0.2, retries=0).replies()


@pytest.mark.parametrize("body", ["<html>", "{}", '{"choices": []}'])
def test_what_is_no_completion_is_not_kept(server, body):
    server.faults = [{"body": body}]
    with pytest.raises(OutageError, match="no chat completion"):
        order(server.url).replies()
    assert order(server.url).unsent == [0]


def test_a_model_that_gives_nothing_usable_costs_three_requests(server):
    server.faults = [{"body": completion('{"sentences": [{"te', "length")}, *[{"body": completion("Sure!")}] * 2]
    with pytest.raises(PromptasteError, match=r"no usable reply in 3 tries \(reply cut short, malformed reply\)"):
        order(server.url, 50).replies()
    assert (len(server.seen), len(order(server.url, 50).unsent)) == (3, 50)


def test_the_cap_is_checked_first_and_counts_retries(server):
    with pytest.raises(PromptasteError, match=r"needs 4 requests .* over writer\.max_requests"):
        order(server.url, 4, max_requests=3).check()
    server.faults = [{}, {"status": 500}]
    with pytest.raises(PromptasteError, match="Retries used up the 3 requests"):
        order(server.url, 3, max_requests=3, side_by_side=1).replies()
    assert (len(server.seen), order(server.url, 3).unsent) == (3, [2])


@pytest.mark.slow
def test_a_killed_run_asks_again_only_for_what_was_under_way(server, tmp_path):
    server.faults = [{}, {}, {}, {"wait": server.ended.wait}]
    code = f"from test_endpoint import order; order({server.url!r}, 6, side_by_side=1).replies()"
    with background([sys.executable, "-c", code], tmp_path / "log", cwd=Path(__file__).parent) as process:
        while len(server.seen) < 4:
            assert process.poll() is None, (tmp_path / "log").read_text()
            time.sleep(0.05)
    assert len(order(server.url, 6, side_by_side=1).replies()) == 6
    assert asked(server) == [f"Okonkwo {i}" for i in (0, 1, 2, 3, 3, 4, 5)]


@pytest.mark.parametrize(("status", "private"), [(400, False), (401, False), (400, True)])
def test_neither_the_key_nor_a_review_reaches_an_error_or_the_store(server, home, status, private):
    server.faults = [{}, {"status": status, "body": f'{{"error": {{"message": "Bad {KEY} for Okonkwo"}}}}'}]
    with pytest.raises(PromptasteError, match=f"status {status}") as error:
        order(server.url, 2, private).replies()
    assert KEY not in "".join(traceback.format_exception(error.value))
    assert ("Okonkwo" in str(error.value)) == (status == 400 and not private)
    assert [request["headers"]["authorization"] for request in server.seen] == [f"Bearer {KEY}"] * 2
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"mezzanine" in stored and KEY.encode() not in stored and b"Okonkwo" not in stored


def test_nothing_that_was_meant_for_another_server_is_sent(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {KEY}")
    order(server.url, key_variable="").replies()
    assert KEY not in str(server.seen)


def test_text_for_this_machine_follows_no_proxy_and_no_redirect(server, monkeypatch):
    with serving() as other:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HTTP_PROXY", other.url.removesuffix("/v1"))
        server.faults = [{"status": 307, "headers": {"location": f"{other.url}/chat/completions"}}]
        with pytest.raises(PromptasteError, match="status 307"):
            order(server.url).replies()
        assert not other.seen


def test_a_missing_key_is_named_before_any_request(server):
    with pytest.raises(PromptasteError, match="Set the environment variable UNSET_KEY"):
        order(server.url, key_variable="UNSET_KEY").check()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (f'url = "http://localhost/v1"\nkey_variable = "{KEY}"', "never the key"),
        (f'url = "http://localhost/v1"\napi_key = "{KEY}"', "unknown key, writer.api_key"),
        (f'url = "http://me:{KEY}@localhost/v1"', "no password or query"),
        (f'url = "http://localhost/v1?key={KEY}"', "no password or query"),
        ('url = "localhost:8080"', "expected a URL"),
        ('url = "http://localhost/v1"\noptions.stream = true', "stream cannot be set"),
    ],
)
def test_a_wrong_endpoint_is_refused_without_quoting_a_key(tmp_path, settings, message):
    (tmp_path / "mine.toml").write_text(f'[writer]\nmodel = "m"\n{settings}')
    with pytest.raises(PromptasteError, match=message) as error:
        load_recipe(tmp_path / "mine.toml")
    assert KEY not in str(error.value)
