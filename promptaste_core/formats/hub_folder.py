"""A data set as a folder that `datasets.load_dataset` opens, and that can go to the Hugging Face Hub as it is."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from promptaste.files import atomic_path, check_folder, write_text
from promptaste.formats.data_set import SUFFIXES
from promptaste.formats.exports import CONFIGS
from promptaste.formats.hub_card import Making, hub_card
from promptaste.formats.splits import split_names
from promptaste.schemas.arrow import write_rows
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import Example

CARD_FILE = "README.md"
SPLITS = ("train", "validation", "test")
_SEAL = "\n<!-- As PromptASTE wrote it: "


def is_folder(out: Path) -> bool:
    """`hotel` and `hotel-v1.2` name folders. `hotel.csv` names a file, though none that can be written."""
    return out.suffix.lower() not in SUFFIXES and (out.is_dir() or not out.suffix[1:].isalpha())


def _file(config: str, split: str) -> str:
    return f"{'data' if config == 'default' else config}/{split}.parquet"


def check_hub_folder(folder: Path) -> None:
    """The user named none of its files, so each may replace only what an earlier run wrote."""
    card = folder / CARD_FILE
    if card.exists() and not _is_sealed(card):
        raise PromptasteError(f"{card} is yours, or you have edited it. Move it, or choose another folder.")
    for config, (model, _) in CONFIGS.items():
        for path in (folder / _file(config, split) for split in SPLITS):
            if path.exists() and _row_type(path) != model.__name__:
                raise PromptasteError(f"{path} is in the way of the data set. Move it, or choose another folder.")
    check_folder(folder)


def write_hub_folder(folder: Path, examples: Sequence[Example], making: Making) -> None:
    if not examples:
        raise PromptasteError("No row was good enough for a data set. Use a larger recipe, such as default.")
    check_hub_folder(folder)
    names = split_names([example.text for example in examples])
    splits = {split: [e for e, name in zip(examples, names) if name == split] for split in SPLITS}
    # Old files go first, so that a run that is cut short cannot leave one data set's test beside another's train.
    for name in (CARD_FILE, *(_file(config, split) for config in CONFIGS for split in SPLITS)):
        (folder / name).unlink(missing_ok=True)
    files: dict[str, dict[str, str]] = {}
    for config, (model, shape) in CONFIGS.items():
        files[config] = {split: _file(config, split) for split in SPLITS if splits[split]}  # None may be empty.
        for split, name in files[config].items():
            with atomic_path(folder / name) as partial:
                write_rows(partial, model, map(shape, splits[split]))
    write_text(folder / CARD_FILE, _sealed(hub_card(splits, files, making)))


def _sealed(card: str) -> str:
    return f"{card}{_SEAL}{hashlib.sha256(card.encode(errors='replace')).hexdigest()[:16]} -->\n"


def _is_sealed(path: Path) -> bool:
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    return text == _sealed(text.rpartition(_SEAL)[0])


def _row_type(path: Path) -> str:
    try:
        return (pq.read_schema(path).metadata or {}).get(b"promptaste.row", b"").decode()
    except (OSError, pa.ArrowInvalid):
        return ""
