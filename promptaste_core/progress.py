"""Progress of long loops, for whoever is watching: a terminal, the Prefect UI, or nobody."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int], None]
"""Called with what is being done, the steps done and the steps in all."""

TIMED_STEPS = 8

_watchers: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers", default=())


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watchers.set((*_watchers.get(), watcher))
    try:
        yield
    finally:
        _watchers.reset(token)


def foretold(announce: Callable[[int], None]) -> AbstractContextManager[None]:
    """Times a loop's first few steps, and announces the minutes that the rest will take."""
    times: list[float] = []

    def watch(_description: str, done: int, total: int) -> None:
        times.append(time.monotonic())
        if len(times) == TIMED_STEPS + 1:
            announce(math.ceil((times[-1] - times[0]) / TIMED_STEPS * (total - done) / 60))

    return watched_by(watch)


def report(description: str, done: int, total: int) -> None:
    for watcher in _watchers.get():
        watcher(description, done, total)


def track[T](items: Sequence[T], description: str) -> Iterator[T]:
    for done, item in enumerate(items):
        report(description, done, len(items))
        yield item
    report(description, len(items), len(items))
