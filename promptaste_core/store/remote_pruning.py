"""Removing from the remote store what is no longer needed."""

from collections.abc import Iterable
from pathlib import Path

from promptaste.schemas.remote import Parcel
from promptaste.store.checkpoints import CHECKPOINTS
from promptaste.store.parcels import OBJECTS, object_name
from promptaste.store.remote import MARK, Remote


def prune(store: Remote, versions: Iterable[Path], needed: set[str], dry_run: bool) -> list[tuple[str, int]]:
    """Each removed URL with its bytes. `versions` are named by their copies, and `needed` artifacts by their keys."""
    dropped = {folder.relative_to(store.cache).as_posix() for folder in versions}
    artifacts = store.sizes("artifacts")
    dropped |= {name for name in artifacts if name.rpartition("/")[2] not in needed}
    manifests = artifacts | {name: size for name, size in store.sizes("domains").items() if "/current/" not in name}
    kept = filter(None, (store.read(name, Parcel) for name in manifests if name not in dropped))
    used = {object_name(checksum) for parcel in kept for checksum in parcel.files.values()}

    # Manifests go first, so that a prune that is cut short leaves none without its files.
    unneeded = {name: size for name, size in manifests.items() if name in dropped} | store.sizes(CHECKPOINTS)
    unneeded |= {name: size for name, size in store.sizes(OBJECTS).items() if name not in used}
    if not dry_run:
        for name in unneeded:
            store.remove(name)
    return [(f"{store.url}/{name}{MARK}", size) for name, size in unneeded.items()]
