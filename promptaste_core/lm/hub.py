"""Pretrained models by name or folder."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from promptaste.files import checksum
from promptaste.schemas.errors import OutageError, PromptasteError

if TYPE_CHECKING:
    import torch

# Otherwise transformers fetches and runs compiled code on a GPU, and asks the hub to convert old checkpoints.
os.environ.setdefault("USE_HUB_KERNELS", "NO")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")

LONGEST_WAIT = 86_400
"""In seconds. The hub's HTTP library fails on a timeout of over 24 days, which some set to mean none."""


@cache
def revision(name: str) -> str:
    """What identifies a model's weights, without loading them. A cached model needs no network."""
    if Path(name).is_dir():
        return checksum(Path(name))
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    try:
        cached = try_to_load_from_cache(name, "config.json")
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, "config.json")).parent.name
    except Exception as error:  # The hub's client raises its own, its HTTP library's and the system's errors.
        raise _unavailable(name, error) from error


def pretrained(auto_class: str, name: str, **options: Any) -> Any:
    """Load `name`, at the revision that cache keys hold, with the transformers class called `auto_class`."""
    import transformers
    from huggingface_hub import try_to_load_from_cache

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if not Path(name).is_dir():
        # transformers asks the hub about optional files on every load, unless it is told that the cache will do.
        needed = "tokenizer.json" if auto_class == "AutoTokenizer" else "model.safetensors"
        cached = isinstance(try_to_load_from_cache(name, needed, revision=revision(name)), str)
        options |= {"revision": revision(name), "local_files_only": cached}
    try:
        return getattr(transformers, auto_class).from_pretrained(name, **options)
    except Exception as error:
        raise _unavailable(name, error) from error


def language_model(auto_class: str, name: str, device: "torch.device", dtype: "torch.dtype") -> Any:
    """A model for inference. One without a trained head would write nonsense, so it is refused."""
    model, report = pretrained(auto_class, name, dtype=dtype, output_loading_info=True)
    if missing := sorted(report["missing_keys"]):
        raise PromptasteError(f"The model {name!r} cannot be used as {auto_class}: it has no weights for {missing[0]}.")
    return model.to(device).eval()


def _unavailable(name: str, error: Exception) -> PromptasteError:
    """The hub's client and transformers each wrap the error that says what happened."""
    from huggingface_hub.errors import GatedRepoError

    for cause in _causes(error):
        if isinstance(cause, GatedRepoError):
            return PromptasteError(
                f"The model {name!r} is gated. Ask for access on its Hugging Face page, "
                "then log in with `hf auth login` or set HF_TOKEN."
            )
        status = getattr(getattr(cause, "response", None), "status_code", 0)
        if status in (408, 429) or status >= 500 or isinstance(cause, TimeoutError | ConnectionResetError):
            return OutageError(f"Hugging Face cannot serve {name!r} just now ({status or cause}). Try again later.")
    first_line = str(error).strip().partition("\n")[0]
    return PromptasteError(
        f"Cannot load the model {name!r}. Name a Hugging Face model or a folder, and check the network. "
        f"A private model needs `hf auth login`. ({first_line})"
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
