"""Model stages as child runs on the `cuda` pool. Prefect pins deployments to pools, and not tasks."""

import os
import time
from contextlib import suppress
from typing import Any, cast
from uuid import UUID

from prefect import get_client, get_run_logger
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, WorkerStatus
from prefect.deployments import run_deployment
from prefect.states import Cancelled, Cancelling, Failed, State
from pydantic import BaseModel

from promptaste.flows.factory_flow import factory_flow
from promptaste.schemas.errors import OutageError, PromptasteError
from promptaste.schemas.service import PoolConfig
from promptaste.store.pruning import lease
from promptaste.tasks import models
from promptaste.tasks.stage import STAGES, Stage

CPU_POOL, CUDA_POOL = "cpu", "cuda"
STAGE_DEPLOYMENT = f"run-stage/{CUDA_POOL}"
POLL_SECONDS = 1.0
REFUSED = "Refused"
"""The name of a failed state that no retry would change."""


@factory_flow("{title}")
def run_stage(stage: str, arguments: str, title: str, device: str) -> State[Any] | None:
    """Make one artifact. `arguments` is the stage's arguments as JSON."""
    os.environ["PROMPTASTE_DEVICE"] = device
    try:
        if device == "cuda":
            _require_gpu()
        chosen = STAGES[stage]
        given = chosen.Arguments.model_validate_json(arguments)
        with lease():
            chosen.make(chosen.plan(given), given, title)
    except OutageError as error:
        return Failed(message=str(error))
    except PromptasteError as error:
        return Failed(name=REFUSED, message=str(error))
    return None


def _require_gpu() -> None:
    try:
        models.device()
    except PromptasteError:
        raise PromptasteError(
            f'A worker of the {CUDA_POOL} pool finds no GPU. Give it one, or set device = "cpu" under [cuda_pool].'
        ) from None


class PoolDispatcher:
    def __init__(self, pool: PoolConfig, parent: UUID) -> None:
        self.pool, self.parent = pool, parent

    def __call__(self, stage: Stage[...], arguments: BaseModel, title: str) -> None:
        parameters = {
            "stage": stage.name,
            "arguments": arguments.model_dump_json(),
            "title": title,
            "device": self.pool.device,
        }
        with get_client(sync_client=True) as client:
            self._stop_with_parent(client)
            child = cast(
                FlowRun, run_deployment(STAGE_DEPLOYMENT, parameters=parameters, flow_run_name=title, timeout=0)
            )
            try:
                state = self._wait(client, child, title)
            except BaseException:
                with suppress(Exception):  # The error that matters is the one on its way up.
                    cancel(client, client.read_flow_run(child.id))
                raise
        if state.name == REFUSED or state.is_cancelled():
            raise PromptasteError(f"{title}: {state.message or state.name}")
        if not state.is_completed():
            raise RuntimeError(f"{title} ended as {state.name}: {state.message}")

    def _wait(self, client: SyncPrefectClient, child: FlowRun, title: str) -> State[Any]:
        unattended_since = None
        while True:
            state = client.read_flow_run(child.id).state
            if state and state.is_final():
                return state
            self._stop_with_parent(client)
            if (state and state.is_running()) or _has_worker(client):
                unattended_since = None
            elif unattended_since is None:
                unattended_since = time.monotonic()
                get_run_logger().warning("The %s pool has no worker online. %s waits for one.", CUDA_POOL, title)
            elif time.monotonic() - unattended_since > self.pool.worker_timeout:
                raise PromptasteError(
                    f"The {CUDA_POOL} pool had no worker for {self.pool.worker_timeout:g} s. "
                    f"Start one with `promptaste worker {CUDA_POOL}`, then retry this run."
                )
            time.sleep(POLL_SECONDS)

    def _stop_with_parent(self, client: SyncPrefectClient) -> None:
        """Shards wait in threads, which the signal that cancels a run does not reach."""
        state = client.read_flow_run(self.parent).state
        if state and not state.is_running():
            raise PromptasteError(f"The run is {state.name}.")


def _has_worker(client: SyncPrefectClient) -> bool:
    return any(worker.status == WorkerStatus.ONLINE for worker in client.read_workers_for_work_pool(CUDA_POOL))


def cancel(client: SyncPrefectClient, run: FlowRun) -> None:
    if run.state and not run.state.is_final():
        client.set_flow_run_state(run.id, Cancelled() if run.state.is_scheduled() else Cancelling())
