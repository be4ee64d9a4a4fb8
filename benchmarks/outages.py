"""Faults in a service of several machines. Each run must end with the data and model of a build on one machine.

Run it with `pytest benchmarks/outages.py -x -s`. It uses the set-up of tests/test_service.py, and each case goes on
from the store that the one before it left.
"""

import json
import shutil
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from cluster import QUICK_WORKERS, Service, config
from conftest import cli, drill, run, s3, tiny_encoder  # noqa: F401

WORKERS = {"cpu-1": "cpu", "cuda-1": "cuda", "cuda-2": "cuda"}
OUTAGE_SECONDS = 60
PROMOTED = "Version 1 is now current."


def result(**where):
    """The current version's model id and data digest."""
    (line,) = (line for line in cli("versions", "hotel", **where).stdout.splitlines() if "(current)" in line)
    return line.partition(": ")[2].split(", ")[:2]


@pytest.fixture(scope="module")
def service(drill, s3, tmp_path_factory):  # noqa: F811
    with ExitStack() as stack:
        service = Service(tmp_path_factory.mktemp("service"), stack, drill, s3)
        recipe = service.files / "recipe.toml"  # A kill needs less time than the tests' cancellation.
        recipe.write_text(recipe.read_text().replace("epochs = 30", "epochs = 12"))
        service.deploy(config())
        for name, pool in WORKERS.items():
            service.start_worker(pool, name)
        yield service


@pytest.fixture(scope="module")
def expected(service):
    options = ["--recipe", service.files / "recipe.toml", "--reviews", service.files / "reviews.csv"]
    run("build", "hotel", *options, env=service.env | QUICK_WORKERS | {"PROMPTASTE_REMOTE": ""})
    return result(home=service.folder / "home")


def finish(service, run_id, expected, empty_home):
    """Returns the pieces of each child run."""
    assert service.ended(run_id)["message"] == PROMOTED
    cli("extract", "hotel", service.files / "reviews.csv", home=empty_home, env=service.store)
    assert result(home=empty_home, env=service.store) == expected
    pieces = [service.pieces(child) for child in service.children(run_id)]
    print(f"\nThe same {' and '.join(expected)}. Pieces of each child run: {list(map(len, pieces))}.")
    return pieces


def test_a_server_restart_a_killed_worker_and_an_outage_of_the_store(service, expected, tmp_path):
    run_id = service.start("hotel", seed=0)
    service.running_child(run_id, "hotel: aspect-prompting")
    service.server.close()
    killed = time.monotonic()
    service.start_server()
    print(f"\nThe server was away for {time.monotonic() - killed:.0f} s.")

    child = service.checkpointed_child(run_id)
    service.kill_worker_of(child["id"])
    service.set_state(child["id"], "CRASHED")  # killed_workers.py waits for the automation that does this.
    service.running_child(run_id, "hotel: training")
    service.s3.close()
    time.sleep(OUTAGE_SECONDS)
    service.s3.start()

    finish(service, run_id, expected, tmp_path)
    (manifest,) = service.folder.glob("cpu-1/home/artifacts/training/*/manifest.json")
    counts = json.loads(manifest.read_text())["counts"]
    print(f"Training: {counts}")
    assert counts["resumed at step"] > 0


def test_damaged_weights_are_made_again(service, expected, tmp_path):
    for name in WORKERS:
        shutil.rmtree(service.folder / name / "home", ignore_errors=True)
    for stage, file in (("training", "model.safetensors"), ("packaging", "model.onnx")):
        parcel = json.loads(service.s3.files.cat_file(*service.stored(f"artifacts/{stage}/*")))
        service.s3.files.pipe_file(*service.stored(f"objects/{parcel['files'][file]}*"), b"rot")
    assert finish(service, service.start("hotel", seed=0), expected, tmp_path) == [["hotel: training"]]


def test_workers_that_share_one_home_need_no_remote_store(service, expected):
    for name in list(service.workers):
        service.kill_worker(name)
    service.s3, service.env["PROMPTASTE_REMOTE"], home = None, "", service.folder / "home"
    for made in ("domains", "artifacts/labelling"):
        shutil.rmtree(home / made)
    service.deploy(config(more='[domains.report]\nfile = "many.csv"\nout = "report.html"'))
    for pool in ("cpu", "cuda"):
        service.start_worker(pool, f"{pool}-3")
    assert service.ended(service.start("hotel", seed=0))["message"] == PROMOTED
    assert result(home=home) == expected
    assert "rude" in (service.folder / "config" / "report.html").read_text()
