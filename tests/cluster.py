"""The topology and commands of docker-compose.yml as native processes, each worker as if on a machine of its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from uuid import UUID

import httpx
import psutil
import yaml
from conftest import COMMAND, EXAMPLES, GOLD, ROOT, cli
from prefect.settings import PREFECT_API_AUTH_STRING, temporary_settings
from processes import background, eventually, free_port
from seaweed import BUCKET

POSTGRES = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
# No drafts, which would load a language model more. Training is long enough to be interrupted.
RECIPE = """
drafting = { drafts = 0 }
context = { merged = 0 }
training = { epochs = 30, patience = 30 }
"""
BAD_RECIPE = """
extends = "recipe.toml"
training = { epochs = 1, learning_rate = 1, encoder_learning_rate = 1 }
"""
QUICK_WORKERS = {"OMP_NUM_THREADS": "1", "PROMPTASTE_CHECKPOINT_SECONDS": "0.5", "PREFECT_WORKER_QUERY_SECONDS": "0.5"}


def write_files(folder, drill):
    """What the configs name. The report's file has two shards."""
    folder.mkdir()
    (folder / "recipe.toml").write_text(f'extends = "{drill}"{RECIPE}')
    (folder / "bad.toml").write_text(BAD_RECIPE)
    (folder / "gold.txt").write_text(GOLD)
    shutil.copyfile(EXAMPLES, folder / "reviews.csv")
    (folder / "many.csv").write_text("review\n" + "The room was great.\n" * 5000 + "The staff was rude.\n")
    return folder


def runs_of(worker):
    ids = set()
    for process in psutil.Process(worker.pid).children(recursive=True):
        with suppress(psutil.Error, KeyError):
            ids.add(str(UUID(process.environ()["PREFECT__FLOW_RUN_ID"])))
    return ids


class Service:
    """With no `s3` server, the workers share one home and the config's folder."""

    def __init__(self, folder, stack, drill, s3):
        self.folder, self.stack, self.s3, self.workers = folder, stack, s3, {}
        self.files = write_files(folder / "files", drill)
        self.root = f"{BUCKET}/{folder.name}"
        self.store = s3.env | {"PROMPTASTE_REMOTE": f"s3://{self.root}"} if s3 else {}
        port, database = free_port(), self.start_postgres()
        url, auth = f"http://127.0.0.1:{port}/api", "admin:secret"
        self.env = self.store | {
            "PREFECT_API_URL": url,
            "PREFECT_API_AUTH_STRING": auth,
            "PREFECT_HOME": str(folder / "prefect"),
            "PROMPTASTE_HOME": str(folder / "home"),
            "DO_NOT_TRACK": "1",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        }
        settings = COMPOSE["services"]["server"]["environment"] | self.env
        settings |= {
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": database,
            "PREFECT_SERVER_API_AUTH_STRING": auth,
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),
            "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "2",
            "PREFECT_SERVER_EVENTS_PROACTIVE_GRANULARITY": "PT1S",
        }
        command = [Path(sys.executable).with_name("prefect"), "server", "start", "--host", "127.0.0.1", "--port", port]
        self.server, self._launch = stack.enter_context(ExitStack()), (command, folder / "server.log", settings)
        self.api = stack.enter_context(httpx.Client(base_url=url, auth=tuple(auth.split(":")), timeout=60))
        self.start_server()
        token = self.api.get("/csrf-token", params={"client": "test"}).json()["token"]
        self.api.headers.update({"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": "test"})

    def start_server(self):
        self.server.enter_context(background(*self._launch))
        eventually(lambda: self.api.get("/health").is_success, 300)

    def start_postgres(self):
        folder, port = self.stack.enter_context(tempfile.TemporaryDirectory()), free_port()
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if user:
            shutil.chown(folder, user)
        subprocess.run(
            [POSTGRES, "-D", folder, "-U", "prefect", "-E", "UTF8", "--no-sync"],
            user=user,
            cwd=folder,
            check=True,
            capture_output=True,
        )
        command = [
            Path(POSTGRES).with_name("postgres"),
            "-D",
            folder,
            "-p",
            port,
            "-k",
            folder,
            "-h",
            "127.0.0.1",
            "-F",
        ]
        self.stack.enter_context(background(command, self.folder / "postgres.log", user=user, cwd=folder))
        return f"postgresql+asyncpg://prefect@127.0.0.1:{port}/postgres"

    def start_worker(self, pool, name):
        settings = self.env | QUICK_WORKERS | {"PREFECT_HOME": str(self.folder / name / "prefect")}
        if self.s3:
            settings["PROMPTASTE_HOME"] = str(self.folder / name / "home")
        worker = background([COMMAND, "worker", pool, "--name", name], self.folder / f"{name}.log", settings)
        self.workers[name] = self.stack.enter_context(worker)

    def kill_worker_of(self, run_id):
        """Several workers may have tried for the run, so their logs do not tell."""
        (name,) = (name for name, worker in self.workers.items() if run_id in runs_of(worker))
        self.kill_worker(name)

    def kill_worker(self, name):
        """With its runs' processes, as when their machine dies."""
        worker = psutil.Process(self.workers.pop(name).pid)
        for process in (*worker.children(recursive=True), worker):
            process.kill()

    def deploy(self, config):
        """With a remote store, from a folder that is then deleted."""
        folder = shutil.copytree(self.files, self.folder / "config", dirs_exist_ok=True)
        (folder / "promptaste.toml").write_text(config)
        with temporary_settings({PREFECT_API_AUTH_STRING: self.env["PREFECT_API_AUTH_STRING"]}):
            done = cli("deploy", folder / "promptaste.toml", env=self.env)
        if self.s3:
            shutil.rmtree(folder)
        return done.stdout

    def stored(self, pattern):
        """Paths in the remote store."""
        return self.s3.files.glob(f"{self.root}/{pattern}")

    def find(self, kind, **filters):
        return self.api.post(f"/{kind}/filter", json=filters).raise_for_status().json()

    def start(self, name, **parameters):
        deployment = self.api.get(f"/deployments/name/regenerate/{name}").json()
        return (
            self.api.post(f"/deployments/{deployment['id']}/create_flow_run", json={"parameters": parameters})
            .raise_for_status()
            .json()["id"]
        )

    def set_state(self, run_id, kind):
        self.api.post(
            f"/flow_runs/{run_id}/set_state", json={"state": {"type": kind}, "force": True}
        ).raise_for_status()

    def read(self, run_id):
        return self.api.get(f"/flow_runs/{run_id}").json()

    def ended(self, run_id):
        finals = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
        return eventually(lambda: (state := self.read(run_id)["state"])["type"] in finals and state, 600)

    def children(self, run_id):
        return self.find("flow_runs", flow_runs={"parent_flow_run_id": {"any_": [run_id]}})

    def pieces(self, child):
        """The titles of those that it was sent."""
        sent = self.api.post(f"/flow_runs/{child['id']}/input/filter", json={"prefix": "piece-", "limit": 100}).json()
        return [piece["title"] for piece in (json.loads(each["value"]) for each in sent) if piece]

    def checkpointed_child(self, run_id):
        """The one in training, once it has a checkpoint in the remote store."""
        child = self.running_child(run_id, "hotel: training")
        eventually(lambda: self.stored("checkpoints/*/latest*"), 300)
        return child

    def running_child(self, run_id, title):
        def running():
            assert self.read(run_id)["state_type"] not in ("FAILED", "CRASHED"), self.read(run_id)["state"]["message"]
            children = (child for child in self.children(run_id) if child["state_type"] == "RUNNING")
            return next((child for child in children if title in self.pieces(child)), None)

        return eventually(running, 600)

    def task_states(self, run_id):
        runs = self.find("task_runs", flow_runs={"id": {"any_": [run_id]}}, sort="EXPECTED_START_TIME_ASC")
        return {task["name"]: task["state_name"] for task in runs if task["name"].startswith("hotel: ")}

    def artifact(self, key):
        return self.api.get(f"/artifacts/{key}/latest").raise_for_status().json()["data"]


def config(pool='device = "cpu"', recipe="recipe.toml", more=""):
    return f"""
        [cuda_pool]
        {pool}
        [[domains]]
        name = "hotel"
        recipe = "{recipe}"
        reviews = "reviews.csv"
        gold = ["gold.txt"]
        {more}
    """
