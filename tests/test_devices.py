import os
import subprocess
import sys

import pytest
import torch

from promptaste.lm.devices import pick_device, within_memory
from promptaste.schemas.errors import PromptasteError


def holding(limit):
    def run(batch):
        if len(batch) > limit:
            raise torch.OutOfMemoryError
        return sum(batch)

    return run


def test_a_batch_is_halved_until_it_fits():
    assert list(within_memory(holding(2), [1, 2, 3, 4, 5])) == [([1, 2], 3), ([3], 3), ([4, 5], 9)]
    with pytest.raises(torch.OutOfMemoryError):
        list(within_memory(holding(0), [1, 2]))


def test_an_unknown_device_is_named():
    with pytest.raises(PromptasteError, match="no device 'gpu'"):
        pick_device("gpu")


@pytest.mark.slow
def test_pytorch_is_kept_from_needing_a_c_compiler():
    code = "import promptaste, torch._native.common_utils as native; print(native.check_native_jit_disabled())"
    env = {name: value for name, value in os.environ.items() if name != "TORCH_DISABLE_NATIVE_JIT"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "True\n"
