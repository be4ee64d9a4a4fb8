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
