"""Kills a cuda worker and then the cpu worker of one run. Run it with `pytest benchmarks/killed_workers.py`."""

# ruff: noqa: F401, F811 (pytest finds fixtures by their names)

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from cluster import config
from conftest import drill, s3, tiny_encoder
from test_service import resumed_steps, service, workers


def test_killed_workers_lose_no_work_and_hold_up_no_run(service, workers):
    """Prefect sends heartbeats at least 30 s apart, so each silence takes a minute."""
    (service.files / "unsharded.toml").write_text('extends = "recipe.toml"\ncontext.prefixed = 0')
    service.deploy("silent_seconds = 60\n" + config(recipe="unsharded.toml"))
    run_id = service.start("hotel", seed=0)
    child = service.checkpointed_child(run_id)
    service.kill_worker_of(child["id"])
    assert service.ended(child["id"])["message"] == "No heartbeat for 60 s."
    assert service.running_child(run_id, "hotel: training")["id"] != child["id"]

    service.kill_worker_of(run_id)
    service.start_worker("cpu", "cpu-2")
    waiting = service.start("hotel", seed=0)
    assert service.ended(run_id)["message"] == "No heartbeat for 60 s."
    assert service.ended(waiting)["type"] == "COMPLETED"
    assert min(resumed_steps(service, "cpu-2")) > 0
