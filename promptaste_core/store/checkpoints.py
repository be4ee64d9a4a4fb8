"""What a stage saves along its way, copied to the remote store so that another machine can go on from it."""

import logging
import shutil
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from promptaste import progress
from promptaste.schemas.remote import Parcel
from promptaste.store import parcels, remote

CHECKPOINTS = "checkpoints"
logger = logging.getLogger(__name__)


@contextmanager
def shared(key: str, scratch: Path) -> Iterator[None]:
    """Start from the latest checkpoint of any machine. New files in `scratch` go out as the stage reports progress."""
    if not (store := remote.configured()):
        yield
        return
    with ThreadPoolExecutor(1) as background:
        courier = _Courier(store, f"{CHECKPOINTS}/{key}", scratch, background)
        with progress.watched_by(lambda *_: courier.look()):
            yield


def discard(key: str) -> None:
    if store := remote.configured():
        for name in store.sizes(f"{CHECKPOINTS}/{key}"):
            store.remove(name)


class _Courier:
    """It uploads beside the work, so that neither a slow line nor an outage holds that up.

    The files lie beside their manifest, where nothing else can depend on them.
    """

    def __init__(self, store: remote.Remote, folder: str, scratch: Path, background: ThreadPoolExecutor) -> None:
        self.store, self.folder, self.scratch, self.background = store, folder, scratch, background
        self.manifest, self.outbox = f"{folder}/latest", scratch / "outbox"
        self.sending: Future[None] | None = None
        if (last := store.read(self.manifest, Parcel)) and parcels.receive(store, last, self.outbox, folder):
            for file in last.files:
                (self.outbox / file).replace(scratch / file)
        self.sent = self._saved()

    def _saved(self) -> dict[Path, int]:
        files = (path for path in self.scratch.iterdir() if path.is_file() and not path.name.startswith("."))
        return {path: path.stat().st_mtime_ns for path in files}

    def look(self) -> None:
        if (self.sending and not self.sending.done()) or (saved := self._saved()) == self.sent:
            return
        self.outbox.mkdir(exist_ok=True)
        # The stage may replace its files while they travel.
        copies = [shutil.copyfile(path, self.outbox / path.name) for path in saved]
        self.sent, self.sending = saved, self.background.submit(self._send, copies)

    def _send(self, files: list[Path]) -> None:
        try:
            last, parcel = self.store.read(self.manifest, Parcel), parcels.send(self.store, files, self.folder)
            self.store.write(self.manifest, parcel)
            for checksum in set(last.files.values() if last else ()) - set(parcel.files.values()):
                self.store.remove(parcels.object_name(checksum, self.folder))
        except remote.RemoteError as error:
            logger.warning("A checkpoint stays on this machine. %s", error)
