"""What a request may cost, counted in allocations and sentences and not in seconds."""

import asyncio
import copy
import json
import threading
import tracemalloc

import pytest

from promptaste.deployments.http import create_app


def post(app, body, left=None):
    """The response's status. The client leaves when `left` is set."""
    messages, sent = [{"type": "http.request", "body": body}], []
    headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]

    async def receive():
        while not messages and not (left and left.is_set()):
            await asyncio.sleep(0.001)
        return messages.pop() if messages else {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": "/extract", "headers": headers, "query_string": b""}
    asyncio.run(app(scope, receive, send))
    return sent[0]["status"]


@pytest.mark.parametrize(
    ("body", "status"), [({"texts": [1] * 50_000}, 413), ({"texts": [], **dict.fromkeys(map(str, range(50_000)))}, 422)]
)
def test_refusing_a_body_costs_little_more_than_parsing_it(extractor, body, status):
    app, content = create_app(lambda: extractor), json.dumps(body).encode()
    assert post(app, b'{"texts": 1}') == 422
    tracemalloc.start()
    try:
        json.loads(content)
        parsing = tracemalloc.get_traced_memory()[1]
        answered = post(app, content)
        assert tracemalloc.get_traced_memory()[1] < 3 * parsing
    finally:
        tracemalloc.stop()
    assert answered == status


@pytest.mark.parametrize("per_text", [4, 4000])
def test_work_stops_when_its_client_leaves(extractor, per_text):
    sentences = [f"Room {number} was nice." for number in range(4000)]
    texts = [" ".join(sentences[start : start + per_text]) for start in range(0, 4000, per_text)]
    left, read = threading.Event(), []

    class Counting:
        characters_at_once = 60_000

        def start(self, sentences):
            left.set()
            read.extend(sentences)
            return extractor.runtime.start(sentences)

    counted = copy.copy(extractor)
    counted.runtime = Counting()
    post(create_app(lambda: counted), json.dumps({"texts": texts}).encode(), left)
    assert 0 < len(read) < 2000
