"""PostgreSQL, a Prefect server, an S3 server, and workers that share only those: see cluster.py."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import torch
import yaml
from cluster import POSTGRES, Service, config
from conftest import EXAMPLES, ROOT, cli
from processes import eventually
from seaweed import SECRET


@pytest.fixture(scope="module")
def service(drill, s3, tmp_path_factory):
    if not POSTGRES:
        pytest.skip("needs PostgreSQL's initdb")
    with ExitStack() as stack:
        service = Service(tmp_path_factory.mktemp("service"), stack, drill, s3)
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

    command[1:1] = ["-f", "docker-compose.yml", "-f", "docker-compose.s3.yml"]
    assert b"S3_PASSWORD" in subprocess.run(command, cwd=ROOT, env=secrets, capture_output=True).stderr
    services = json.loads(subprocess.check_output(command, cwd=ROOT, env=secrets | {"S3_PASSWORD": "c"}))["services"]
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", ())} == {"127.0.0.1"}
    clients = [services[name]["environment"] for name in ("deploy", "cpu-worker", "cuda-worker")]
    assert {(each["PROMPTASTE_REMOTE"], each["AWS_SECRET_ACCESS_KEY"]) for each in clients} == {
        ("s3://promptaste", "c")
    }


def test_compose_gives_the_workers_their_keys_and_nobody_else(tmp_path):
    if not shutil.which("docker-compose"):
        pytest.skip("needs docker-compose on PATH")
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    (tmp_path / ".env").write_text("POSTGRES_PASSWORD=a\nPREFECT_PASSWORD=b\n")
    (tmp_path / "keys.env").write_text("MY_API_KEY=c\nHF_TOKEN=d\n")
    command = ["docker-compose", "--profile", "*", "config", "--format", "json"]
    for name, service in json.loads(subprocess.check_output(command, cwd=tmp_path))["services"].items():
        keys = [service["environment"].get(key) for key in ("MY_API_KEY", "HF_TOKEN")]
        assert keys == (["c", "d"] if name.endswith("worker") else [None, None])


def test_compose_lets_nothing_out_of_seaweedfs_but_its_s3_socket():
    services = yaml.load((ROOT / "docker-compose.s3.yml").read_text(), yaml.BaseLoader)["services"]
    (store,) = (each for each in services.values() if "seaweedfs" in each.get("image", ""))
    options = dict(word.split("=") for word in store["command"] if "=" in word)
    assert {value for name, value in options.items() if name.endswith("ip.bind")} == {"127.0.0.1"}
    assert services["s3"]["command"][-1] == f"UNIX-CONNECT:{options['-s3.localSocket']}"
    assert set(services["s3"]["volumes"]) < set(store["volumes"])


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
    child = service.running_child(run_id, "spa: aspect-prompting")
    service.set_state(run_id, "CANCELLING")
    assert service.ended(run_id)["type"] == service.ended(child["id"])["type"] == "CANCELLED"


def resumed_steps(service, worker):
    manifests = (service.folder / worker).glob("home/artifacts/training/*/manifest.json")
    return [json.loads(path.read_text())["counts"]["resumed at step"] for path in manifests]


def test_a_scheduled_run_fails_in_training_is_retried_and_gives_a_one_machine_build_s_model(
    service, workers, prefect, one_thread, tmp_path
):
    at = (datetime.now(UTC) + timedelta(seconds=15)).replace(microsecond=0)
    report = '[domains.report]\nfile = "many.csv"\nout = "report.html"'
    service.deploy(config(more=f'cron = "{at.minute} {at.hour} {at.day} {at.month} * {at.second}"\n{report}'))
    scheduled = eventually(lambda: [r for r in service.find("flow_runs") if r["auto_scheduled"]])
    run_id = min(scheduled, key=lambda r: r["expected_start_time"])["id"]

    service.set_state(service.checkpointed_child(run_id)["id"], "CANCELLING")
    assert service.ended(run_id)["type"] == "FAILED"
    children = service.children(run_id)
    assert service.read(run_id)["work_pool_name"] == "cpu"
    assert {child["work_pool_name"] for child in children} == {"cuda"}
    stages = "aspect-prompting,opinion-prompting,general-training,labelling,prefix-filling 1/2,prefix-filling 2/2"
    done = [f"hotel: {stage}" for stage in stages.split(",")]
    assert sorted(title for child in children for title in service.pieces(child)) == sorted([*done, "hotel: training"])
    assert 2 <= len(children) < len(done)  # Shards ask for a second one.

    service.set_state(run_id, "SCHEDULED")
    assert service.ended(run_id)["message"] == "Version 1 is now current."
    states = eventually(lambda: (found := service.task_states(run_id)).get("hotel: extraction 2/2") and found)
    assert {states[title] for title in (*done, "hotel: kernel-filling")} == {"Cached"}
    assert min(resumed_steps(service, "cpu-1")) > 0
    assert b"rude" in service.s3.files.cat_file(*service.stored("reports/hotel/report.html"))
    assert all(service.artifact(f"hotel-{kind}") for kind in ("data-card", "training-curve", "scores"))

    seed, files = int(at.timestamp()), service.files
    options = ["--recipe", files / "recipe.toml", "--reviews", files / "reviews.csv", "--gold", files / "gold.txt"]
    cli("build", "hotel", *options, "--seed", seed)
    fourth = {"home": tmp_path / "fourth", "env": service.store}
    assert cli("extract", "hotel", EXAMPLES, **fourth).stdout == cli("extract", "hotel", EXAMPLES).stdout
    for name in ("data.parquet", "model.onnx"):
        shared, alone = sorted(tmp_path.glob(f"**/domains/hotel/1/{name}"))
        assert shared.read_bytes() == alone.read_bytes()

    service.deploy(config(recipe="bad.toml"))
    bad = service.start("hotel", seed=seed)
    assert service.ended(bad)["name"] == "NotPromoted"
    assert "Failed: finds praise" in service.artifact("hotel-gate-decision")
    assert "Failed: F1 on" in service.ended(bad)["message"]
    assert "hotel@1 (current)" in cli("versions", **fourth).stdout
    recorded = [service.find(kind) for kind in ("deployments", "flow_runs", "logs")]
    assert SECRET not in str([*recorded, *(path.read_text() for path in service.folder.glob("*.log"))])
