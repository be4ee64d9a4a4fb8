"""Mocks that answer as particular providers do."""

import json
import re
import time
import tomllib
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import ROOT
from mock_endpoint import completion, error, good_content, serving

from promptaste.labelling.by_endpoint import NumberedSentence, labelled_rows, labelling_requests
from promptaste.schemas.arrow import read_rows
from promptaste.schemas.endpoint import LabellerSettings, Reply
from promptaste.schemas.errors import OutageError, PromptasteError
from promptaste.schemas.triplets import Example
from promptaste.store.artifacts import rows
from promptaste.store.replies import Order
from promptaste.writing.by_endpoint import written_rows

TEXTS = ["The Okonkwo suite was grim.", "The pool was lovely.", "The bar was grim."]
SENTENCES = [Example(text=text, stage="reviews") for text in TEXTS]
NO_DELAY = {"headers": {"retry-after-ms": None}}


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def pauses(monkeypatch):
    """The client's, which take no time."""
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    return pauses


def label(server, **settings):
    """The sentences that get their label, with a request for each, and the drops."""
    settings = LabellerSettings(**({"model": "mock"} | settings | {"url": server.url}))
    order = Order("labeller", settings, labelling_requests(SENTENCES, 1), NumberedSentence, private=True)
    drops = Counter()
    return [
        row.text for row in labelled_rows(SENTENCES, 1, rows(Reply, *order.replies()), drops) if row.triplets
    ], drops


def last_options(server):
    return {name: value for name, value in server.seen[-1]["body"].items() if name not in ("model", "messages")}


def choice(**fields):
    return {"body": json.dumps({"choices": [{"index": 0, **fields}]})}


def reasoning_model(body):
    if "max_tokens" in body:
        return error(400, code="unsupported_parameter", param="max_tokens")
    if body.get("temperature", 1) != 1:
        return error(400, "Not for Okonkwo.", code="unsupported_value", param="temperature")
    if body["max_completion_tokens"] < 3000:
        return {"body": completion("", "length")}


def test_the_defaults_give_way_to_a_reasoning_model_once(server):
    server.habit = reasoning_model
    assert label(server) == (TEXTS, {})
    assert len(server.seen) == 2 + 3
    assert set(last_options(server)) == {"max_completion_tokens", "response_format"}


def test_a_limit_of_the_user_s_is_renamed_and_kept(server):
    server.habit = reasoning_model
    assert label(server, options={"max_tokens": 3001}) == (TEXTS, {})
    assert last_options(server)["max_completion_tokens"] == 3001


def test_a_value_of_the_user_s_is_not_dropped_and_the_error_names_it(server):
    server.habit = reasoning_model
    with pytest.raises(PromptasteError, match=r"400 \(unsupported_value, parameter temperature\)\."):
        label(server, options={"temperature": 0.3})
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ([{"error": {"code": 400, "message": "Okonkwo", "status": "INVALID_ARGUMENT"}}], " (INVALID_ARGUMENT)"),
        ({"object": "error", "message": "Okonkwo", "type": "invalid_model", "code": "1500"}, " (1500)"),
        ({"error": {"code": TEXTS[0], "param": TEXTS[0]}}, ""),
        ({"error": TEXTS[0]}, ""),
        ([], ""),
    ],
)
def test_an_error_of_any_form_shows_its_code_and_no_review(server, body, shown):
    server.faults = [{"status": 400, "body": json.dumps(body)}]
    with pytest.raises(PromptasteError, match=re.escape(f"status 400{shown}. Check")):
        label(server)


@pytest.mark.parametrize(("known", "expected"), [("json_object", {"type": "json_object"}), (None, None)])
def test_a_server_that_takes_no_schema_is_asked_for_less(server, known, expected):
    def deepseek(body):
        if body.get("response_format", {}).get("type") not in (known, None):
            return error(400, "This response_format type is unavailable now", code="invalid_request_error")

    server.habit = deepseek
    assert label(server) == (TEXTS, {})
    assert last_options(server).get("response_format") == expected


def test_a_server_that_rejects_every_format_ends_the_run(server):
    server.habit = lambda _: error(400, param="response_format")
    with pytest.raises(PromptasteError, match="parameter response_format"):
        label(server)
    assert len(server.seen) == 3


def test_content_in_parts_is_read_without_the_thinking(server):
    def mistral(body):
        text, thinking = good_content(body, 0), {"type": "thinking", "thinking": [{"type": "text", "text": "{hm}"}]}
        return {"body": completion([thinking, {"type": "text", "text": text[:9]}, {"type": "text", "text": text[9:]}])}

    server.habit = mistral
    assert label(server) == (TEXTS, {})


@pytest.mark.parametrize("abusive", [0, 1])
@pytest.mark.parametrize(
    "refusal",
    [
        pytest.param(error(400, code="content_filter", param="prompt", type=None), id="Azure"),
        pytest.param(choice(finish_reason="content_filter", message={"role": "assistant"}), id="Azure's reply"),
        pytest.param(choice(finish_reason="content_filter: PROHIBITED_CONTENT"), id="Gemini"),
        pytest.param(choice(finish_reason="stop", message={"content": None, "refusal": "I cannot."}), id="OpenAI"),
        pytest.param(error(400, "Content Exists Risk", code="invalid_request_error"), id="DeepSeek"),
    ],
)
def test_a_refused_request_is_counted_and_never_sent_again(server, refusal, abusive):
    server.habit = lambda body: refusal if TEXTS[abusive] in body["messages"][-1]["content"] else None
    others = [text for text in TEXTS if text != TEXTS[abusive]]
    assert label(server) == label(server) == (others, {"in a refused request": 1})
    assert len(server.seen) == 3


def test_a_filter_that_stops_everything_is_not_remembered(server):
    server.faults = [error(400, code="content_filter")] * 3
    with pytest.raises(PromptasteError, match="refused every request"):
        label(server)
    assert label(server) == (TEXTS, {})


def test_a_writer_s_refusal_is_counted_and_replies_of_earlier_releases_are_none(tmp_path):
    pq.write_table(pa.table({"content": ["Sure!"], "cut": [False]}), tmp_path / "rows.parquet")
    drops = Counter()
    assert not list(
        written_rows([*read_rows(tmp_path / "rows.parquet", Reply), Reply(content="", refused=True)], drops)
    )
    assert drops == {"malformed reply": 1, "request refused": 1}


def test_a_limit_per_minute_is_waited_out_though_the_server_names_no_delay(server, pauses):
    server.habit = lambda _: error(429, code="rate_limit_exceeded") | NO_DELAY if sum(pauses) < 59 else None
    assert label(server) == (TEXTS, {})


def test_a_spent_quota_is_final(server, pauses):
    server.habit = lambda _: error(429, code="insufficient_quota", type="insufficient_quota") | NO_DELAY
    with pytest.raises(PromptasteError, match=r"insufficient_quota.*waiting will not help") as raised:
        label(server)
    assert (len(server.seen), pauses, isinstance(raised.value, OutageError)) == (1, [], False)


def test_the_documented_example_gives_ollama_room_and_stops_its_thinking(server):
    page = (ROOT / "docs" / "endpoints.md").read_text()
    writer = tomllib.loads(page.split("```toml")[1].split("```")[0])["writer"]
    context = re.search(r"OLLAMA_CONTEXT_LENGTH=(\d+) ollama serve", page)

    def ollama(body):
        if body.get("reasoning_effort") != "none" or (int(context[1]) if context else 4096) < 8000:
            return {"body": completion("", "length")}

    server.habit = ollama
    assert label(server, options=writer.get("options", {})) == (TEXTS, {})
    assert "max_tokens" in last_options(server)
