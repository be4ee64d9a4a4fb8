"""Name a domain, and get an extractor of (aspect, opinion, polarity) triplets with no human labels."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from promptaste.extraction.extractor import Extractor


def load(model: str | PathLike[str], threshold: float | None = None, device: str = "cpu") -> "Extractor":
    """Load a model folder, a domain built earlier (`hotel`), or one version of it (`hotel@3`). Needs no network."""
    from promptaste.extraction.folder import open_model
    from promptaste.store.versions import locate_model

    return open_model(locate_model(model), threshold, device)
