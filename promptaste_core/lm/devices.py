"""The device that models run on, its precision, and what to do when its memory runs out."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import joblib
import numpy as np
import torch

from promptaste.schemas.errors import PromptasteError


def pick_device(name: str = "auto") -> torch.device:
    if torch.get_num_threads() > joblib.cpu_count():  # PyTorch does not see a container's quota.
        torch.set_num_threads(joblib.cpu_count())
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError:
        raise PromptasteError(f"There is no device {name!r}. Name cpu, cuda, or one GPU as cuda:1.") from None
    if device.type == "cuda":
        _prepare_gpu(device)
    return device


def _prepare_gpu(device: torch.device) -> None:
    if not torch.cuda.is_available():
        raise PromptasteError("The device is set to cuda, but PyTorch finds no GPU on this machine.")
    if (device.index or 0) >= (count := torch.cuda.device_count()):
        raise PromptasteError(f"There is no device '{device}'. The last GPU here is cuda:{count - 1}.")
    # cuDNN's attention builds a plan for each new shape, and nearly every batch and step of drafting has a new one.
    torch.backends.cuda.enable_cudnn_sdp(False)


def fastest_dtype(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if _has_bfloat16(device.type) else torch.float32


def mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    return torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device.type))


def _has_bfloat16(kind: str) -> bool:
    """Hardware that only emulates it is several times slower than in float32."""
    if os.environ.get("PROMPTASTE_PRECISION") == "float32":
        return False
    if kind == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return kind == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def inference_tokens(device: torch.device) -> int:
    """The tokens in a batch for inference. A processor gains nothing from more than its caches hold."""
    return 32768 if device.type == "cuda" else 1536


def put(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """A copy from ordinary memory would first wait for all that the GPU has yet to do."""
    tensor, on_gpu = torch.from_numpy(array), device.type == "cuda"
    return (tensor.pin_memory() if on_gpu else tensor).to(device, non_blocking=on_gpu)


def fetch_later(tensor: torch.Tensor) -> torch.Tensor:
    """A copy on the host, which may be read only after `wait`."""
    return tensor.to("cpu", non_blocking=tensor.is_cuda)


def wait(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def within_memory[Item, Made](
    run: Callable[[Sequence[Item]], Made], batch: Sequence[Item]
) -> Iterator[tuple[Sequence[Item], Made]]:
    """The batch with what `run` makes of it; or, if the GPU's memory runs out, the same for each of its halves."""
    try:
        made = run(batch)
    except torch.OutOfMemoryError:
        if len(batch) == 1:
            raise
    else:
        yield batch, made
        return
    # Outside the handler, so that the failed attempt's tensors are freed first.
    for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
        yield from within_memory(run, half)
