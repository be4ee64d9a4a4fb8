"""Proxies, saved Prefect settings and a failing hub, each played by a server of the test's own."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import yaml
from conftest import ROOT, run
from huggingface_hub import constants
from huggingface_hub.utils import _http
from processes import free_port

from promptaste.lm import hub
from promptaste.schemas.errors import PromptasteError

FLOW = """
from promptaste.flows.factory_flow import factory_flow
from prefect import get_run_logger, task
from prefect.artifacts import create_markdown_artifact

@factory_flow("inner")
def inner():
    get_run_logger().warning("a log line")
    return task(create_markdown_artifact)("a card")

@factory_flow("outer")
def outer():
    return inner()

assert outer()
"""


@contextmanager
def answering(status, headers=()):
    """The URL of a server that gives every request this answer, and the list of what it was asked."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            requests.append(self.requestline)
            self.send_response(status)
            for header in (*headers, ("Content-Length", "0")):
                self.send_header(*header)
            self.end_headers()

        do_GET = do_HEAD = do_POST = do_CONNECT = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def run_flow(folder, **settings):
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    env |= {"PREFECT_HOME": str(folder), **settings}
    done = subprocess.run([sys.executable, "-c", FLOW], env=env, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_a_proxy_sees_nothing_of_the_temporary_server(tmp_path):
    with answering(403) as (url, requests):
        run_flow(tmp_path, HTTP_PROXY=url, https_proxy=url, ALL_PROXY=url.replace("http", "socks5"), NO_PROXY="a.test")
    assert requests == []


@pytest.mark.slow
def test_saved_prefect_settings_choose_no_server_or_database(tmp_path):
    with answering(403) as (url, requests):
        profile = f'active = "work"\n[profiles.work]\nPREFECT_API_URL = "{url}/api"\nPREFECT_API_KEY = "pnu_secret"'
        (tmp_path / "profiles.toml").write_text(profile)
        (tmp_path / ".env").write_text(f"PREFECT_SERVER_DATABASE_CONNECTION_URL=sqlite+aiosqlite:///{tmp_path}/my.db")
        run_flow(tmp_path)
        assert "Set PREFECT_API_URL" in run("worker", "cpu", env={"PREFECT_HOME": str(tmp_path)}, ok=False).stderr
    assert requests == []
    assert not (tmp_path / "my.db").exists()


@pytest.mark.slow
def test_a_chosen_server_that_is_down_gets_one_message(tmp_path):
    with answering(403) as (proxy, requests):
        env = {"PREFECT_API_URL": f"http://127.0.0.1:{free_port()}/api", "http_proxy": proxy, "no_proxy": ""}
        assert "cannot be used" in run("generate", "hotel", "--out", tmp_path / "data.jsonl", env=env, ok=False).stderr
    assert requests == []


@pytest.fixture
def hub_error(monkeypatch, tmp_path):
    """What asking for a model raises when the hub gives this answer."""

    def ask(status, headers=()):
        with answering(status, headers) as (url, requests), pytest.raises(PromptasteError) as error:
            template = url + "/{repo_id}/resolve/{revision}/{filename}"
            monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
            hub.revision("some/model")
        assert requests
        return error.value

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(_http.time, "sleep", lambda _: None)
    return ask


@pytest.mark.parametrize(("status", "retried"), [(503, True), (429, True), (404, False), (401, False)])
def test_an_outage_of_the_hub_is_retried_and_a_wrong_name_is_not(hub_error, status, retried):
    from promptaste.tasks.stage import is_transient

    assert is_transient(None, None, SimpleNamespace(data=hub_error(status))) == retried


def test_a_gated_model_says_how_to_log_in(hub_error):
    assert "Ask for access on its Hugging Face page, then log in" in str(
        hub_error(401, [("X-Error-Code", "GatedRepo")])
    )


def test_compose_builds_its_image_once():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"].values()
    ours = [service for service in services if service["image"] == "promptaste"]
    assert sum("build" in service for service in ours) == 1
    assert all(service["pull_policy"] == "never" for service in ours if "build" not in service)
