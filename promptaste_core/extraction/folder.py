"""Opening and copying a model folder."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from promptaste.extraction.extractor import Extractor
from promptaste.files import atomic_path, sha256
from promptaste.graph.runtime import Runtime
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.model import MODEL_FILE, MODEL_FORMAT, ModelInfo

CARD_FILE = "README.md"


def read_info(folder: Path) -> ModelInfo:
    try:
        values = json.loads((folder / MODEL_FILE).read_bytes())
        if values["format"] > MODEL_FORMAT:
            raise PromptasteError(f"{folder} has model format {values['format']}. Upgrade PromptASTE to read it.")
        return ModelInfo.model_validate(values)
    except (OSError, ValueError, KeyError, TypeError):
        raise PromptasteError(f"{folder} is no model folder: its {MODEL_FILE} is missing or damaged.") from None


def verify(folder: Path, names: Iterable[str] | None = None) -> ModelInfo:
    info = read_info(folder)
    for name in info.files if names is None else names:
        if not (folder / name).is_file() or sha256(folder / name) != info.files[name]:
            raise PromptasteError(f"The model in {folder} has a missing or damaged {name}. Copy or build it again.")
    return info


def open_model(folder: Path, threshold: float | None = None, device: str = "cpu") -> Extractor:
    runtime: Runtime
    if device == "cpu":
        from promptaste.extraction.runtime import OnnxRuntime

        info = verify(folder, OnnxRuntime.FILES)
        runtime = OnnxRuntime(folder)
    else:
        from promptaste.lm.devices import pick_device
        from promptaste.parser.network import Network

        info = verify(folder)
        runtime = Network.load(folder, pick_device(device))
    return Extractor(runtime, folder, info, threshold)


def check_destination(folder: Path) -> None:
    """A model may replace a model, and nothing else."""
    occupied = any(path.suffix not in (".partial", ".lock") for path in folder.glob("*"))
    if folder.is_file() or (occupied and not (folder / MODEL_FILE).exists()):
        raise PromptasteError(f"{folder} exists and is no model folder. Name a new or empty folder.")


def copy_model(source: Path, target: Path) -> None:
    """The description goes first: a copy that was cut short is then known for damaged, and may be replaced."""
    for name in (MODEL_FILE, CARD_FILE, *read_info(source).files):
        with atomic_path(target / name) as partial:
            shutil.copyfile(source / name, partial)
