"""Model stages on the `cuda` pool. Prefect pins deployments to pools, and not tasks, so they go to child runs.

A child run costs a process and its models, so each is kept for as many pieces as it will take. Only one that is
running is given a piece, so no piece waits behind another run's work while a child of its own run is free.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, cast
from uuid import UUID

from prefect import get_client, get_run_logger
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, WorkerStatus
from prefect.deployments import run_deployment
from prefect.states import Cancelled, Cancelling, State

from promptaste.flows.pieces import NO_MORE, POLL_SECONDS, REFUSED, post, posted
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.service import CUDA_POOL, Piece, PoolConfig
from promptaste.tasks.stage import dispatcher

STAGE_DEPLOYMENT = f"run-stage/{CUDA_POOL}"


@dataclass(eq=False)
class Child:
    id: UUID
    pieces: int = 0
    busy: bool = False


@contextmanager
def on_pool(pool: PoolConfig, parent: UUID, domain: str) -> Iterator[None]:
    # A client that has reached the server waits through its restart, which a new one does not.
    with get_client(sync_client=True) as client:
        children = PoolDispatcher(client, pool, parent, f"{domain}: model stages")
        token = dispatcher.set(children)
        try:
            yield
        finally:
            dispatcher.reset(token)
            children.dismiss()


class PoolDispatcher:
    """Shards call it from a thread each."""

    def __init__(self, client: SyncPrefectClient, pool: PoolConfig, parent: UUID, title: str) -> None:
        self.client, self.pool, self.parent, self.title = client, pool, parent, title
        self.children: list[Child] = []
        self.unfinished: list[Piece] = []
        self.unattended_since: float | None = None
        self._queue = threading.Lock()
        """Its holder is next in line, and alone changes `children`."""

    def __call__(self, piece: Piece) -> None:
        self.unfinished.append(piece)
        try:
            while True:
                with self._queue:
                    child = self._free_child(piece)
                    child.busy, child.pieces = True, child.pieces + 1
                try:
                    if self._have_made(child, piece):
                        return
                except BaseException:
                    with suppress(Exception):  # The error that matters is the one on its way up.
                        self._cancel(child)
                    raise
                finally:
                    child.busy = False
        finally:
            self.unfinished.remove(piece)

    def dismiss(self) -> None:
        for child in self.children:
            with suppress(Exception):  # It ends by itself when it hears nothing more.
                post(self.client, child.id, f"piece-{child.pieces + 1}", NO_MORE)
                if child.busy or self._state(child.id).is_scheduled():
                    self._cancel(child)

    def _have_made(self, child: Child, piece: Piece) -> bool:
        """False if the child had just left."""
        post(self.client, child.id, f"piece-{child.pieces}", piece.model_dump_json())
        while True:
            state = self._state(child.id)
            if posted(self.client, child.id, f"made-{child.pieces}"):
                return True
            if state.is_final():
                _raise_if_failed(state, piece)
                return False
            self._stop_with_parent()
            time.sleep(POLL_SECONDS)

    def _free_child(self, piece: Piece) -> Child:
        while True:
            self._stop_with_parent()
            for child in [child for child in self.children if not child.busy]:
                state = self._state(child.id)
                if state.is_running():
                    self.unattended_since = None
                    return child
                if state.is_final() or state.is_cancelling():
                    self.children.remove(child)
                    if not child.pieces:  # It could not start, and no piece of its own says so.
                        _raise_if_failed(state, piece)
            workers = self._workers_online()
            if len(self.children) < min(len(self.unfinished), max(workers, 1)):
                self.children.append(self._start_child())
            self._stop_if_unattended(workers, piece)
            time.sleep(POLL_SECONDS)

    def _start_child(self) -> Child:
        parameters = {"title": self.title, "device": self.pool.device}
        run = run_deployment(STAGE_DEPLOYMENT, parameters=parameters, flow_run_name=self.title, timeout=0)
        return Child(cast(FlowRun, run).id)

    def _stop_if_unattended(self, workers: int, piece: Piece) -> None:
        if workers or any(child.busy for child in self.children):
            self.unattended_since = None
        elif self.unattended_since is None:
            self.unattended_since = time.monotonic()
            get_run_logger().warning("The %s pool has no worker online. %s waits for one.", CUDA_POOL, piece.title)
        elif time.monotonic() - self.unattended_since > self.pool.worker_timeout:
            raise PromptasteError(
                f"The {CUDA_POOL} pool had no worker for {self.pool.worker_timeout:g} s. "
                f"Start one with `promptaste worker {CUDA_POOL}`, then retry this run."
            )

    def _stop_with_parent(self) -> None:
        """Shards wait in threads, which the signal that cancels a run does not reach."""
        if not (state := self._state(self.parent)).is_running():
            raise PromptasteError(f"The run is {state.name}.")

    def _workers_online(self) -> int:
        return sum(each.status == WorkerStatus.ONLINE for each in self.client.read_workers_for_work_pool(CUDA_POOL))

    def _state(self, run: UUID) -> State[Any]:
        return cast(State[Any], self.client.read_flow_run(run).state)

    def _cancel(self, child: Child) -> None:
        if not (state := self._state(child.id)).is_final():
            self.client.set_flow_run_state(child.id, Cancelled() if state.is_scheduled() else Cancelling())


def _raise_if_failed(state: State[Any], piece: Piece) -> None:
    if state.name == REFUSED or state.is_cancelled():
        raise PromptasteError(f"{piece.title}: {state.message or state.name}")
    if not state.is_completed():
        raise RuntimeError(f"{piece.title} ended as {state.name}: {state.message}")
