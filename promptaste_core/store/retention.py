"""Which versions a prune keeps, and which it may remove."""

from dataclasses import dataclass, field
from pathlib import Path

from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.model import Version
from promptaste.store.shelves import shelves
from promptaste.store.versions import Versions, domain_of


@dataclass
class Retention:
    kept: list[Version] = field(default_factory=list)
    dropped: list[Path] = field(default_factory=list)
    """The folders of the other versions, which with a remote store need not be on this machine."""


def sort_versions(keep: int, pinned: set[Path]) -> Retention:
    """A version that cannot be read is in neither list."""
    retention = Retention()
    for shelf in shelves():
        if not (numbers := shelf.numbers()):
            continue
        versions = Versions(domain_of(shelf) or shelf.root.name, shelf)
        readable = {version.number: version for version in versions.all()}
        if not readable and not versions.current():
            continue  # It may be a folder of the user's own.
        wanted = set(filter(None, [versions.current(), versions.previous(), *numbers[-keep:]]))
        wanted |= {number for number in numbers if versions.folder(number) in pinned}
        if damaged := wanted - set(readable):  # There is no telling which files it needs.
            raise PromptasteError(
                f"{shelf.address(min(damaged))} is damaged or missing, so nothing was pruned. Restore it, or move it "
                "away once another version is current."
            )
        retention.kept += [readable[number] for number in wanted]
        retention.dropped += [versions.folder(number) for number in sorted(readable) if number not in wanted]
        # Copies of what another machine has pruned.
        copies = (folder for folder in sorted(shelf.root.glob("*")) if folder.name.isdecimal())
        retention.dropped += [folder for folder in copies if int(folder.name) not in numbers and folder not in pinned]
    return retention
