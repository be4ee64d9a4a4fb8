"""A child run on the `cuda` pool. It makes the pieces of work that its parent sends, and keeps their models loaded.

The two talk through the child's flow run inputs: `piece-N` one way, and `made-N` the other.
"""

import os
import time
from itertools import count
from typing import Any, cast
from uuid import UUID

from prefect import get_run_logger
from prefect.client.orchestration import SyncPrefectClient
from prefect.context import FlowRunContext
from prefect.exceptions import PrefectHTTPStatusError
from prefect.states import Failed, State

from promptaste.flows.factory_flow import factory_flow
from promptaste.schemas.errors import OutageError, PromptasteError
from promptaste.schemas.service import CUDA_POOL, Piece
from promptaste.store import artifacts
from promptaste.store.pruning import lease
from promptaste.tasks import models
from promptaste.tasks.stage import STAGES

REFUSED = "Refused"
"""The name of a failed state that no retry would change."""
NO_MORE = "null"
IDLE_SECONDS = 45
"""Long enough for the light stages between two pieces. After that, other runs should have the worker."""
POLL_SECONDS = 1.0


def post(client: SyncPrefectClient, child: UUID, key: str, value: str) -> None:
    try:
        client.create_flow_run_input(child, key, value)
    except PrefectHTTPStatusError as error:
        if error.response.status_code != 409:  # The client sends a request again if its answer is lost.
            raise


def posted(client: SyncPrefectClient, child: UUID, key: str) -> str | None:
    try:
        return client.read_flow_run_input(child, key)
    except PrefectHTTPStatusError as error:
        if error.response.status_code != 404:
            raise
    return None


@factory_flow("{title}")
def run_stage(title: str, device: str) -> State[Any] | None:
    """Make artifacts for the parent run, until it has no more or falls silent."""
    context = FlowRunContext.get()
    assert context and context.flow_run
    client, own_id = cast(SyncPrefectClient, context.client), context.flow_run.id
    os.environ["PROMPTASTE_DEVICE"] = device
    try:
        if device == "cuda":
            _require_gpu()
        for number in count(1):
            if not (piece := _next_piece(client, own_id, number)):
                break
            _make(piece)
            post(client, own_id, f"made-{number}", "true")
    except OutageError as error:
        return Failed(message=str(error))
    except PromptasteError as error:
        return Failed(name=REFUSED, message=str(error))
    return None


def _next_piece(client: SyncPrefectClient, own_id: UUID, number: int) -> Piece | None:
    deadline = time.monotonic() + IDLE_SECONDS
    while (value := posted(client, own_id, f"piece-{number}")) is None and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return None if value in (None, NO_MORE) else Piece.model_validate_json(value or "")


def _make(piece: Piece) -> None:
    get_run_logger().info("Making %s", piece.title)
    stage = STAGES[piece.stage]
    arguments = stage.Arguments.model_validate_json(piece.arguments)
    with lease():
        plan = stage.plan(arguments)
        if artifacts.key_of(plan) != piece.key:
            raise PromptasteError("The workers differ in their versions of PromptASTE, or in their copies of a model.")
        if missing := [given.stage for given in plan.inputs if not artifacts.require(given)]:
            # The parent sends a damaged one again when it retries.
            raise OutageError(f"The output of {missing[0]} did not reach this worker. Workers must share one store.")
        stage.make(plan, arguments, piece.title)


def _require_gpu() -> None:
    try:
        models.device()
    except PromptasteError:
        raise PromptasteError(
            f'A worker of the {CUDA_POOL} pool finds no GPU. Give it one, or set device = "cpu" under [cuda_pool].'
        ) from None
