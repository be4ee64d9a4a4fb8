"""`deploy` and `worker` against one real Prefect server."""

import json
import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml
from conftest import EXAMPLES, ROOT, run
from processes import background, eventually, free_port
from publishing import publish

pytestmark = pytest.mark.slow
SERVER = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["server"]
PAGE = 2


class Server:
    def __init__(self, folder):
        self.folder, self.port, self.running = folder, free_port(), ExitStack()
        self.env = {
            "PREFECT_API_URL": f"http://127.0.0.1:{self.port}/api",
            "PREFECT_HOME": str(folder),
            "DO_NOT_TRACK": "1",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        }

    def restart(self, as_compose=True):
        self.running.close()
        settings = {name: value for name, value in SERVER["environment"].items() if as_compose and "LEASE" in name}
        settings |= {"PREFECT_SERVER_API_DEFAULT_LIMIT": str(PAGE), "PREFECT_SERVER_UI_ENABLED": "false"}
        command = [Path(sys.executable).with_name("prefect"), "server", "start", "--port", self.port]
        self.running.enter_context(background(command, self.folder / "log", self.env | settings))
        eventually(lambda: httpx.get(self.env["PREFECT_API_URL"] + "/health").is_success)

    def post(self, route, **body):
        return httpx.post(self.env["PREFECT_API_URL"] + route, json=body, timeout=60).raise_for_status()

    def deploy(self, path, *domains, more=""):
        path.write_text("".join(f'[[domains]]\nname = "{name}"\n' for name in domains) + more)
        return run("deploy", path, env=self.env).stdout

    def deployments(self):
        pages = (self.post("/deployments/filter", offset=offset).json() for offset in range(0, 10, PAGE))
        return {deployment["name"] for page in pages for deployment in page}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("prefect"))
    with server.running:
        server.restart(as_compose=False)
        yield server


def test_a_config_retires_all_that_it_dropped_and_nothing_of_another(server, model, home, tmp_path):
    publish(model)
    report = f'[domains.report]\nfile = "{EXAMPLES}"\nout = "report.html"\nmodel = "hotel@1"'
    server.deploy(tmp_path / "first.toml", "hotel", more=report)
    server.deploy(tmp_path / "second.toml", "spa", "taxi", "vet", "zoo")
    assert server.deployments() == {"cuda", "hotel", "spa", "taxi", "vet", "zoo"}
    server.deploy(tmp_path / "second.toml", "spa")
    assert server.deployments() == {"cuda", "hotel", "spa"}
    assert json.loads((home / "pins.json").read_text()) == ["domains/hotel/1"]


def test_a_lease_outlives_a_restart_of_the_server(server, tmp_path):
    assert "keeps concurrency leases in memory" in server.deploy(tmp_path / "empty.toml")
    server.restart()
    assert "in memory" not in server.deploy(tmp_path / "empty.toml")
    server.post("/v2/concurrency_limits/", name="one", limit=1)
    lease = server.post("/v2/concurrency_limits/increment-with-lease", names=["one"], slots=1).json()["lease_id"]
    server.restart()
    server.post(f"/v2/concurrency_limits/leases/{lease}/renew", lease_duration=300)
    assert SERVER["environment"]["PREFECT_HOME"] in [volume.split(":")[1] for volume in SERVER["volumes"]]


def test_a_worker_runs_in_the_process_that_was_started(server, tmp_path):
    """On Windows, `os.execv` ends that process and leaves the worker to nobody. A shell's `&` ignores SIGINT."""
    surroundings = "import os, signal; os.execv = None; signal.signal(signal.SIGINT, signal.SIG_IGN)"
    code = f"{surroundings}; from promptaste.deployments.cli import main; main()"
    with background([sys.executable, "-c", code, "worker", "cpu"], log := tmp_path / "log", server.env) as worker:
        eventually(lambda: "started" in log.read_text() or worker.poll() is not None)
        assert worker.poll() is None, log.read_text()
        eventually(lambda: server.post("/work_pools/cpu/workers/filter").json())
        os.kill(worker.pid, signal.SIGTERM)
        worker.wait(60)
    assert "Traceback" not in log.read_text()
