"""The topology and commands of docker-compose.yml as native processes: PostgreSQL, a Prefect server, and workers."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import psutil
import pytest
import torch
import yaml
from conftest import COMMAND, EXAMPLES, GOLD, ROOT, cli
from prefect.settings import PREFECT_API_AUTH_STRING, temporary_settings
from processes import background, eventually, free_port

POSTGRES = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
# The fewest model stages that still have shards, because each is a child run that starts its own Python.
# Training is long enough to be interrupted.
RECIPE = """
verify = false
general = { written = 0 }
drafting = { drafts = 0 }
context = { merged = 0 }
training = { epochs = 50, patience = 50 }
"""
QUICK_WORKERS = {"OMP_NUM_THREADS": "1", "PROMPTASTE_CHECKPOINT_SECONDS": "0.5", "PREFECT_WORKER_QUERY_SECONDS": "0.5"}


class Service:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.home = folder, stack, folder / "home"
        self.workers = {}
        port, database = free_port(), self.start_postgres()
        url, auth = f"http://127.0.0.1:{port}/api", "admin:secret"
        self.env = {
            "PREFECT_API_URL": url,
            "PREFECT_API_AUTH_STRING": auth,
            "PREFECT_HOME": str(folder / "prefect"),
            "PROMPTASTE_HOME": str(self.home),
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
        stack.enter_context(background(command, folder / "server.log", settings))
        self.api = stack.enter_context(httpx.Client(base_url=url, auth=tuple(auth.split(":")), timeout=60))
        eventually(lambda: self.api.get("/health").is_success)
        token = self.api.get("/csrf-token", params={"client": "test"}).json()["token"]
        self.api.headers.update({"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": "test"})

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
        settings = self.env | QUICK_WORKERS
        worker = background([COMMAND, "worker", pool, "--name", name], self.folder / f"{name}.log", settings)
        self.workers[name] = self.stack.enter_context(worker)

    def kill_worker_of(self, run_id):
        """With the run's own process, as when their machine dies."""
        (name,) = (name for name in self.workers if run_id in (self.folder / f"{name}.log").read_text())
        worker = psutil.Process(self.workers.pop(name).pid)
        for process in (*worker.children(recursive=True), worker):
            process.kill()

    def deploy(self, config):
        (self.folder / "promptaste.toml").write_text(config)
        with temporary_settings({PREFECT_API_AUTH_STRING: self.env["PREFECT_API_AUTH_STRING"]}):
            return cli("deploy", self.folder / "promptaste.toml", env=self.env).stdout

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

    def running_child(self, run_id, stage):
        def running():
            assert self.read(run_id)["state_type"] not in ("FAILED", "CRASHED"), self.read(run_id)["state"]["message"]
            return next((c for c in self.children(run_id) if stage in c["name"] and c["state_type"] == "RUNNING"), None)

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
        gold = ["gold.txt"]
        {more}
    """


@pytest.fixture(scope="module")
def service(drill, tmp_path_factory):
    if not POSTGRES:
        pytest.skip("needs PostgreSQL's initdb")
    folder = tmp_path_factory.mktemp("service")
    (folder / "recipe.toml").write_text(f'extends = "{drill}"{RECIPE}')
    (folder / "bad.toml").write_text(
        'extends = "recipe.toml"\n[training]\nepochs = 1\nlearning_rate = 1e-9\nencoder_learning_rate = 0'
    )
    (folder / "gold.txt").write_text(GOLD)
    with ExitStack() as stack:
        service = Service(folder, stack)
        service.deploy(config())
        service.start_worker("cpu", "cpu-1")
        yield service


@pytest.fixture(scope="module")
def workers(service):
    for name in ("cuda-1", "cuda-2"):
        service.start_worker("cuda", name)
    eventually(lambda: len(service.find("work_pools/cuda/workers")) == 2)


@pytest.fixture
def one_thread():
    """As the workers have. Sums differ in their last digits with the number of threads."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def test_the_compose_file_is_valid_and_has_no_default_password():
    if not shutil.which("docker-compose"):
        pytest.skip("needs docker-compose on PATH")
    command = ["docker-compose", "--env-file", os.devnull, "--profile", "cuda", "config", "--format", "json"]
    assert b"PASSWORD" in subprocess.run(command, cwd=ROOT, capture_output=True).stderr
    secrets = os.environ | {"POSTGRES_PASSWORD": "a", "PREFECT_PASSWORD": "b"}
    services = json.loads(subprocess.check_output(command, cwd=ROOT, env=secrets))["services"]
    assert [port["host_ip"] for each in services.values() for port in each.get("ports", ())] == ["127.0.0.1"]
    assert services["cuda-worker"]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


def test_the_server_wants_a_password_and_a_csrf_token(service):
    url = service.env["PREFECT_API_URL"] + "/flow_runs/filter"
    assert httpx.post(url, json={}, headers=service.api.headers).status_code == 401
    assert httpx.post(url, json={}, auth=("admin", "secret")).status_code == 403


def test_deploying_is_idempotent_and_retires_what_is_not_listed(service):
    service.deploy(config(more='[[domains]]\nname = "running shoes"\ncron = "0 3 1 1 *"\ntimezone = "Asia/Tokyo"'))
    before = {deployment["name"]: deployment for deployment in service.find("deployments")}
    assert before["running-shoes"]["schedules"][0]["schedule"]["timezone"] == "Asia/Tokyo"
    assert before["hotel"]["global_concurrency_limit"]["limit"] == 1
    assert "running-shoes: retired" in service.deploy(config())
    assert {d["name"]: d["id"] for d in service.find("deployments")} == {n: before[n]["id"] for n in ("hotel", "cuda")}
    assert len(service.find("automations")) == 1


def test_a_pool_with_no_worker_warns_and_then_times_out(service):
    service.deploy(config('device = "cpu"\nworker_timeout = 2'))
    run_id = service.start("hotel")
    assert "had no worker for 2 s" in service.ended(run_id)["message"]
    assert [child["state_type"] for child in service.children(run_id)] == ["CANCELLED"]
    warnings = {"flow_run_id": {"any_": [run_id]}, "level": {"ge_": 30, "le_": 30}}
    eventually(lambda: any("no worker online" in log["message"] for log in service.find("logs", logs=warnings)))


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="needs a machine with no GPU")
def test_a_cuda_worker_with_no_gpu_fails_the_run_once(service, workers):
    service.deploy(config('device = "cuda"'))
    run_id = service.start("hotel")
    assert "finds no GPU" in service.ended(run_id)["message"]
    assert len(service.children(run_id)) == 1


def test_cancelling_a_run_stops_its_child(service, workers):
    service.deploy(config(more='[[domains]]\nname = "spa"\nrecipe = "recipe.toml"'))
    run_id = service.start("spa")
    child = service.running_child(run_id, "aspect-prompting")
    service.set_state(run_id, "CANCELLING")
    assert service.ended(run_id)["type"] == service.ended(child["id"])["type"] == "CANCELLED"


def test_a_scheduled_run_fails_in_training_is_retried_and_is_not_displaced_by_a_bad_one(
    service, workers, prefect, one_thread, tmp_path
):
    at = (datetime.now(UTC) + timedelta(seconds=15)).replace(microsecond=0)
    report = f'[domains.report]\nfile = "{EXAMPLES}"\nout = "report.html"'
    service.deploy(config(more=f'cron = "{at.minute} {at.hour} {at.day} {at.month} * {at.second}"\n{report}'))
    scheduled = eventually(lambda: [r for r in service.find("flow_runs") if r["auto_scheduled"]])
    run_id = min(scheduled, key=lambda r: r["expected_start_time"])["id"]

    training = service.running_child(run_id, "training")
    eventually(lambda: list(service.home.glob("work/*/checkpoint.pt")))
    service.set_state(training["id"], "CANCELLING")
    assert service.ended(run_id)["type"] == "FAILED"
    children = service.children(run_id)
    assert service.read(run_id)["work_pool_name"] == "cpu"
    assert {child["work_pool_name"] for child in children} == {"cuda"}
    stages = ["aspect-prompting", "opinion-prompting", "prefix-filling 1/2", "prefix-filling 2/2", "training"]
    assert sorted(child["name"] for child in children) == [f"hotel: {stage}" for stage in stages]
    logs = [(service.folder / f"cuda-{number}.log").read_text() for number in (1, 2)]
    assert [log.count("Beginning subflow run 'hotel: prefix-filling") for log in logs] == [1, 1]

    service.set_state(run_id, "SCHEDULED")
    assert service.ended(run_id)["message"] == "Version 1 is now current."
    states = eventually(lambda: (found := service.task_states(run_id)).get("hotel: extraction") and found)
    assert {states[f"hotel: {stage}"] for stage in (*stages[:-1], "kernel-filling", "graph-annotation")} == {"Cached"}
    assert len(service.children(run_id)) == len(children) + 2
    (manifest,) = service.home.glob("artifacts/training/*/manifest.json")
    assert json.loads(manifest.read_text())["counts"]["resumed at step"] > 0
    assert "Complaints" in (service.folder / "report.html").read_text()
    assert all(service.artifact(f"hotel-{kind}") for kind in ("data-card", "training-curve", "scores"))

    seed = int(at.timestamp())
    options = ["--recipe", service.folder / "recipe.toml", "--seed", seed, "--out", tmp_path / "alone.parquet"]
    cli("generate", "hotel", *options)
    assert (tmp_path / "alone.parquet").read_bytes() == (service.home / "domains/hotel/1/data.parquet").read_bytes()

    service.deploy(config(recipe="bad.toml"))
    bad = service.start("hotel", seed=seed)
    assert service.ended(bad)["name"] == "NotPromoted"
    assert "Failed: finds praise" in service.artifact("hotel-gate-decision")
    assert "Failed: F1 on" in service.ended(bad)["message"]
    assert "hotel@1 (current)" in cli("versions", home=service.home).stdout


def test_killed_workers_lose_no_work_and_hold_up_no_run(service, workers):
    """Prefect sends heartbeats at least 30 s apart, so each silence takes a minute."""
    (service.folder / "unsharded.toml").write_text('extends = "recipe.toml"\ncontext.prefixed = 0')
    service.deploy("silent_seconds = 60\n" + config(recipe="unsharded.toml"))
    before, run_id = set(service.home.glob("artifacts/training/*")), service.start("hotel", seed=0)
    child = service.running_child(run_id, "training")
    eventually(lambda: list(service.home.glob("work/*/checkpoint.pt")))
    service.kill_worker_of(child["id"])
    assert service.ended(child["id"])["message"] == "No heartbeat for 60 s."
    assert service.running_child(run_id, "training")["id"] != child["id"]

    service.kill_worker_of(run_id)
    service.start_worker("cpu", "cpu-2")
    waiting = service.start("hotel", seed=0)
    assert service.ended(run_id)["message"] == "No heartbeat for 60 s."
    assert service.ended(waiting)["type"] == "COMPLETED"
    (trained,) = set(service.home.glob("artifacts/training/*")) - before
    assert json.loads((trained / "manifest.json").read_text())["counts"]["resumed at step"] > 0
