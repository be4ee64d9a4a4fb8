"""The language models of this process, each loaded once. Importing them waits until a stage needs one."""

import gc
import os
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch

    from promptaste.labelling.judge import Judge
    from promptaste.lm.causal import CausalLM
    from promptaste.lm.masked import MaskedLM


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


@cache
def judge(name: str, aspects: tuple[str, ...]) -> "Judge":
    from promptaste.labelling.judge import Judge

    return Judge(masked_lm(name), aspects)


def release() -> None:
    """Give their memory to training."""
    for loader in (judge, masked_lm, causal_lm):
        loader.cache_clear()
    gc.collect()
