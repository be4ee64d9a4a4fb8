"""Name a domain, and get an extractor of (aspect, opinion, polarity) triplets with no human labels."""

import os
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from promptaste.extraction.extractor import Extractor

# ONNX Runtime, and its quantiser, write a device id and queue usage events as soon as they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def load(model: str | PathLike[str], threshold: float | None = None, device: str = "cpu") -> "Extractor":
    """Load a model folder, a domain built earlier (`hotel`), or one version of it (`hotel@3`). Needs no network."""
    from promptaste.extraction.folder import open_model
    from promptaste.store.versions import locate_model

    return open_model(locate_model(model), threshold, device)
