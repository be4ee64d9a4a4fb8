"""Progress of long loops, for whoever is watching: a terminal, the Prefect UI, or nobody."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int], None]
"""Called with what is being done, the steps done and the steps in all."""

_watchers: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers", default=())


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watchers.set((*_watchers.get(), watcher))
    try:
        yield
    finally:
        _watchers.reset(token)


def report(description: str, done: int, total: int) -> None:
    for watcher in _watchers.get():
        watcher(description, done, total)


def track[T](items: Sequence[T], description: str) -> Iterator[T]:
    for done, item in enumerate(items):
        report(description, done, len(items))
        yield item
    report(description, len(items), len(items))
