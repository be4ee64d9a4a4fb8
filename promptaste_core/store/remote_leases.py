"""Keeping a prune apart from runs on other machines.

Each side leaves its mark before it looks for the other's, so they cannot both miss each other. A mark is renewed while
its process lives.
"""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.remote import Stored
from promptaste.store.remote import Remote, RemoteError

BUSY = "A build or report is using the store, so nothing was pruned. Try again when it ends."
RUNS, PRUNES = "leases/runs", "leases/prunes"
LIFE = timedelta(minutes=15)
RENEWAL_SECONDS = 60
POLL_SECONDS = 2
logger = logging.getLogger(__name__)


@contextmanager
def using(store: Remote) -> Iterator[None]:
    store.probe()
    with _mark(store, RUNS) as own:
        if _any_alive(store, PRUNES, own):
            logger.warning("Waiting for a prune of %s to end.", store.url)
            while _any_alive(store, PRUNES, own):
                time.sleep(POLL_SECONDS)
        yield


@contextmanager
def alone(store: Remote) -> Iterator[None]:
    with _mark(store, PRUNES) as own:
        if _any_alive(store, RUNS, own):
            raise PromptasteError(f"{BUSY} One that was killed counts for {LIFE.seconds // 60} minutes.")
        yield


@contextmanager
def _mark(store: Remote, folder: str) -> Iterator[str]:
    name, ended = f"{folder}/{uuid.uuid4().hex}", threading.Event()

    def renew() -> None:
        while not ended.wait(RENEWAL_SECONDS):
            with suppress(RemoteError):  # The work itself reports an outage.
                store.write(name, Stored())

    store.write(name, Stored())
    renewal = threading.Thread(target=renew, daemon=True)
    renewal.start()
    try:
        yield name
    finally:
        ended.set()
        renewal.join()
        with suppress(RemoteError):  # It then expires.
            store.remove(name)


def _any_alive(store: Remote, folder: str, own: str) -> bool:
    """Our own mark tells the time, so the machines' clocks need not agree. Expired marks are cleared."""
    for name in store.sizes(folder):
        now, renewed = store.modified(own), store.modified(name)
        if renewed and (now is None or now - renewed < LIFE):
            return True
        store.remove(name)
    return False
