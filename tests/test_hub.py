"""Loading a model fetches no compiled code, and asks the hub to convert nothing."""

import socket
import threading

import httpx
import pytest
import torch
from safetensors.torch import load_file
from transformers import BertConfig, PreTrainedModel, modeling_utils

from promptaste.lm import hub
from promptaste.lm.masked import MaskedLM
from promptaste.schemas.errors import PromptasteError


@pytest.fixture
def attempts(monkeypatch):
    """What was asked of the network, which is out of reach."""
    attempts = []
    monkeypatch.setattr(httpx.Client, "send", lambda _client, request, **_: attempts.append(request.url))
    monkeypatch.setattr(socket.socket, "connect", lambda _socket, address: attempts.append(address))
    return attempts


def test_a_cached_model_loads_without_the_network(masked_lm, attempts):
    assert MaskedLM("distilbert/distilroberta-base", torch.device("cpu")).encode(" pool") == masked_lm.encode(" pool")
    assert not attempts


@pytest.mark.parametrize("guarded", [True, False])
def test_hub_kernels_are_off(tiny_encoder, attempts, monkeypatch, guarded):
    """The unguarded case shows that this would notice."""
    if not guarded:
        monkeypatch.delenv("USE_HUB_KERNELS")
    wanted = []
    monkeypatch.setattr(PreTrainedModel, "set_use_kernels", lambda _model, use, *_: wanted.append(use))
    hub.pretrained("AutoModel", str(tiny_encoder))
    assert wanted == [not guarded]


@pytest.mark.parametrize("guarded", [True, False])
def test_an_old_checkpoint_is_not_sent_for_conversion(tiny_encoder, attempts, tmp_path, monkeypatch, guarded):
    if not guarded:
        monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION")
    torch.save(load_file(tiny_encoder / "model.safetensors"), tmp_path / "pytorch_model.bin")

    def download(_name, file, **_):
        return str(tmp_path / file) if (tmp_path / file).exists() else None

    asked = []
    monkeypatch.setattr(hub, "revision", lambda _name: "0" * 40)
    monkeypatch.setattr(modeling_utils, "cached_file", download)
    monkeypatch.setattr(modeling_utils, "has_file", lambda name, file, **_: bool(download(name, file)))
    monkeypatch.setattr(modeling_utils, "auto_conversion", lambda name, **_: asked.append(name))
    before = set(threading.enumerate())
    hub.pretrained("BertModel", "old/checkpoint", config=BertConfig.from_pretrained(tiny_encoder))
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
    assert asked == ([] if guarded else ["old/checkpoint"])
    assert not attempts


def test_an_encoder_without_a_trained_head_is_refused(tiny_encoder):
    with pytest.raises(PromptasteError, match="no weights"):
        MaskedLM(str(tiny_encoder), torch.device("cpu"))
