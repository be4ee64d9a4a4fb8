import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from conftest import COMMAND, EXAMPLES, run
from processes import background, eventually, free_port

from promptaste.reviews.reader import ReviewFile


@contextmanager
def serving(model, folder, **env):
    port = free_port()
    with (
        background([COMMAND, "serve", model, "--port", port], folder / "log", env),
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=120, headers={"content-type": "application/json"}
        ) as client,
    ):
        eventually(lambda: client.get("/health").is_success)
        yield client


@pytest.fixture(scope="module")
def client(model, tmp_path_factory):
    with serving(model, tmp_path_factory.mktemp("http")) as client:
        yield client


def test_sixteen_clients_get_the_library_s_results(client, extractor):
    texts = [review.texts["review"] for review in ReviewFile(EXAMPLES)] + ["\ud83d\0 The bed was great", "", None]
    batches = [texts[start::3] for start in range(32)]
    with ThreadPoolExecutor(16) as pool:
        responses = list(pool.map(lambda batch: client.post("/extract", content=json.dumps({"texts": batch})), batches))
    for batch, response in zip(batches, responses):
        assert response.json()["results"] == json.loads(json.dumps([r.model_dump() for r in extractor.extract(batch)]))


def test_limits_and_bad_requests(client):
    assert client.post("/extract", json={"texts": [""] * 1000}).status_code == 200
    assert client.post("/extract", json={"texts": [""] * 1001}).status_code == 413
    assert client.post("/extract", content=iter([b" " * 1_000_001] * 5)).status_code == 413
    assert client.post("/extract", json={"texts": "one"}).status_code == 422
    assert client.post("/extract", content="{").status_code == 422
    assert client.get("/health", headers={"host": "rebound.example"}).status_code == 403
    assert "/extract" in client.get("/openapi.json").json()["paths"]


def test_a_token_is_checked_and_other_addresses_need_one(model, tmp_path):
    assert "needs a token" in run("serve", model, "--host", "0.0.0.0", ok=False).stderr
    with serving(model, tmp_path, PROMPTASTE_TOKEN="secret") as client:
        for token, status in (("x", 401), ("secret", 200)):
            assert (
                client.post("/extract", json={"texts": []}, headers={"authorization": f"Bearer {token}"}).status_code
                == status
            )
        assert client.post("/extract", json={"texts": []}).status_code == 401
