"""What makes a function a cached Prefect task: artifact references in, an artifact reference out."""

import inspect
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Concatenate, Protocol, cast, get_type_hints
from uuid import UUID

from prefect import Task
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.futures import wait
from prefect.states import Completed, State
from pydantic import BaseModel, create_model

from promptaste import progress
from promptaste.files import checksum, sha256
from promptaste.schemas.errors import OutageError, PromptasteError
from promptaste.schemas.manifest import Artifact, ArtifactGroup, Plan
from promptaste.schemas.service import Piece
from promptaste.store import artifacts
from promptaste.tasks.revisions import revisions_of
from promptaste.text.english import WORDS_FILE

STAGES: dict[str, "Stage[...]"] = {}
RETRY_SECONDS = [2.0, 10.0]
PROGRESS_SECONDS = 3.0
logger = logging.getLogger(__name__)


class Dispatcher(Protocol):
    def __call__(self, piece: Piece) -> None:
        """Have the artifact made somewhere else, and wait for it."""


dispatcher: ContextVar[Dispatcher | None] = ContextVar("dispatcher", default=None)
subject: ContextVar[str] = ContextVar("subject", default="")
"""The domain, for the names of task runs."""


def is_transient(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, OutageError) or not isinstance(state.data, PromptasteError)


def retried[T](run: Callable[[], T], name: str, title: str) -> "Task[[], T]":
    """A task that is tried again unless the user's input is at fault, and of which Prefect keeps no result."""
    return Task(
        run,
        name=name,
        task_run_name=lambda: title,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=is_transient,
    )


class Stage[**P]:
    """The store decides what is cached. Prefect's own cache would vouch for files that are damaged or gone."""

    def __init__(
        self, body: Callable[Concatenate[artifacts.Output, P], None], version: int, on_gpu: bool, reads: Sequence[Path]
    ) -> None:
        self.body, self.version, self.on_gpu = body, version, on_gpu
        self.reads = (WORDS_FILE, *reads)  # Whatever splits sentences reads the word lists.
        self.name = body.__name__.replace("_", "-")
        hints = get_type_hints(body, include_extras=True)
        self._names = list(inspect.signature(body).parameters)[1:]
        fields: dict[str, Any] = {name: (hints[name], ...) for name in self._names}
        self.Arguments = create_model(body.__name__, **fields)
        STAGES[self.name] = self

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Artifact:
        return self.map([self.bind(*args, **kwargs)])[0]

    def bind(self, *args: P.args, **kwargs: P.kwargs) -> BaseModel:
        return self.Arguments(**dict(zip(self._names, args)), **kwargs)

    def map(self, shards: Sequence[BaseModel]) -> list[Artifact]:
        """Shards run in turn in one process, and side by side on a pool."""
        started, several = time.monotonic(), len(shards) > 1
        tasks = [self._task(shard, f" {i}/{len(shards)}" if several else "") for i, shard in enumerate(shards, start=1)]
        if several and dispatcher.get():
            futures = [task.submit() for task in tasks]
            wait(futures)
            states = [future.state for future in futures]
        else:
            states = []
            for task in progress.track(tasks, self.name):
                states.append(task(return_state=True))
                states[-1].result()  # A failed shard stops the stage.
        made = [cast(Artifact, state.result()) for state in states]
        if states:
            cached = all(state.name == "Cached" for state in states)
            logger.info(
                "%-22s %s", self.name, "Cached" if cached else f"Completed in {time.monotonic() - started:.0f} s"
            )
        return made

    def plan(self, arguments: BaseModel) -> Plan:
        """Artifacts count by content, files by checksum and models by revision. Other arguments are settings."""
        inputs: list[Artifact] = []
        settings = arguments.model_dump(mode="json")
        revisions = {path.name: checksum(path) for path in self.reads} | revisions_of(arguments)
        for name, value in arguments:
            values = _members(value)
            if values and isinstance(values[0], Artifact):
                inputs += values
                settings[name] = len(values)
            elif values and isinstance(values[0], Path):
                settings[name] = [path.suffix for path in values]
                revisions |= {f"{name} {i}": sha256(path) for i, path in enumerate(values, start=1)}
        return Plan(stage=self.name, version=self.version, settings=settings, inputs=tuple(inputs), revisions=revisions)

    def make(self, plan: Plan, arguments: BaseModel, title: str) -> Artifact:
        with progress_artifact(title):
            return artifacts.make(plan, lambda out: self.body(out, **dict(arguments)))  # type: ignore[call-arg]

    def _task(self, arguments: BaseModel, shard: str) -> "Task[[], Artifact]":
        title = f"{subject.get()}: {self.name}{shard}"
        dispatch = dispatcher.get() if self.on_gpu else None

        def run() -> Any:
            plan = self.plan(arguments)
            key = artifacts.key_of(plan)
            if found := artifacts.find(self.name, key):
                return Completed(name="Cached", message="The store holds this artifact.", data=found)
            if dispatch is None:
                return self.make(plan, arguments, title)
            for given in plan.inputs:
                artifacts.share(given)  # A worker that found one damaged has dropped it from the remote store.
            dispatch(Piece(stage=self.name, arguments=arguments.model_dump_json(), key=key, title=title))
            if found := artifacts.find(self.name, key):
                return found
            raise OutageError(f"{title} ran, but its artifact did not get here. Workers must share one store.")

        return retried(run, self.name, title)


def stage[**P](
    version: int, on_gpu: bool = False, reads: Sequence[Path] = ()
) -> Callable[[Callable[Concatenate[artifacts.Output, P], None]], Stage[P]]:
    """Raise `version` when the code changes the stage's output. `reads` names the package's data that it reads."""
    return lambda body: Stage(body, version, on_gpu, reads)


def _members(argument: Any) -> list[Any]:
    if isinstance(argument, ArtifactGroup):
        return argument.artifacts()
    return argument if isinstance(argument, list) else [argument]


@contextmanager
def progress_artifact(title: str) -> Iterator[None]:
    """Show the work's progress in the Prefect UI."""
    artifact_id, shown_at = cast(UUID, create_progress_artifact(0.0, description=title)), time.monotonic()

    def show(_description: str, done: int, total: int) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at >= PROGRESS_SECONDS:
            update_progress_artifact(artifact_id, 100 * done / max(total, 1))
            shown_at = time.monotonic()

    with progress.watched_by(show):
        yield
    update_progress_artifact(artifact_id, 100.0)
