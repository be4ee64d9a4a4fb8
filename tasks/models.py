"""The language models of this process, each loaded once. Importing them waits until a stage needs one."""

import gc
import os
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from promptaste.schemas.manifest import Artifact
from promptaste.store.artifacts import folder_of

if TYPE_CHECKING:
    import torch

    from promptaste.lm.causal import CausalLM
    from promptaste.lm.masked import MaskedLM
    from promptaste.parser.network import Network


def device() -> "torch.device":
    from promptaste.lm.devices import pick_device

    return pick_device(os.environ.get("PROMPTASTE_DEVICE", "auto"))


@cache
def masked_lm(name: str) -> "MaskedLM":
    from promptaste.lm.masked import MaskedLM

    return MaskedLM(name, device())


@cache
def causal_lm(name: str) -> "CausalLM":
    from promptaste.lm.causal import CausalLM

    return CausalLM(name, device())


def network(trained: Artifact) -> "Network":
    from promptaste.parser.network import Network

    return replace(Network.load(folder_of(trained), device()), rounded=True)


def release() -> None:
    """Give their memory to training."""
    for loader in (masked_lm, causal_lm):
        loader.cache_clear()
    gc.collect()
