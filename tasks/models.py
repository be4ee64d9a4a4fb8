"""The language models of this process, each loaded once. Importing them waits until a stage needs one."""

import gc
import os
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch

    from promptaste.annotation.judge import Judge
    from promptaste.prompting.causal_lm import CausalLM
    from promptaste.prompting.masked_lm import MaskedLM


def device() -> "torch.device":
    from promptaste.devices import pick_device

    return pick_device(os.environ.get("PROMPTASTE_DEVICE", "auto"))


@cache
def masked_lm(name: str) -> "MaskedLM":
    from promptaste.prompting.masked_lm import MaskedLM

    return MaskedLM(name, device())


@cache
def causal_lm(name: str) -> "CausalLM":
    from promptaste.prompting.causal_lm import CausalLM

    return CausalLM(name, device())


@cache
def judge(name: str, aspects: tuple[str, ...]) -> "Judge":
    from promptaste.annotation.judge import Judge

    return Judge(masked_lm(name), aspects)


def release() -> None:
    """Give their memory to training."""
    for loader in (judge, masked_lm, causal_lm):
        loader.cache_clear()
    gc.collect()
