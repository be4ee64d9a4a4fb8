import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby

import httpx
import pytest
from conftest import COMMAND, EXAMPLES, run
from processes import background, eventually, free_port
from publishing import publish

from promptaste.extraction.folder import copy_model
from promptaste.reviews.reader import ReviewTable
from promptaste.schemas.remote import Pointer
from promptaste.store.versions import Versions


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
    texts = [review.texts["review"] for review in ReviewTable(EXAMPLES)] + ["\ud83d\0 The bed was great", "", None]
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


@pytest.mark.slow
def test_a_domain_follows_its_current_version_and_drops_no_request(model, tmp_path):
    def publish_as(name):
        copy_model(model, tmp_path / name)
        info = json.loads((model / "promptaste.json").read_text())
        (tmp_path / name / "promptaste.json").write_text(json.dumps(info | {"id": name}))
        publish(tmp_path / name, name)

    def keep_asking():
        models = []
        while not enough.is_set():
            answer = client.post("/extract", json={"texts": ["The room was dirty."]}).raise_for_status().json()
            assert answer["results"][0]["triplets"]
            models.append(answer["model"])
            enough.wait(0.01)
        return [name for name, _ in groupby(models)]

    def wait_for(name):
        eventually(lambda: client.get("/health").json()["model"] == name)

    publish_as("first")
    enough = threading.Event()
    with serving("hotel", tmp_path) as client, ThreadPoolExecutor(3) as pool:
        clients = [pool.submit(keep_asking) for _ in range(3)]
        try:
            publish_as("second")
            wait_for("second")
            Versions("hotel").roll_back()
            wait_for("first")
            Versions("hotel").folder(2).joinpath("model.onnx").write_text("rot")
            Versions("hotel").shelf.point_at(Pointer(number=2), 0)
            eventually(lambda: "Still serving model first" in (tmp_path / "log").read_text())
        finally:
            enough.set()
        assert all(asked.result()[-2:] == ["second", "first"] for asked in clients)
