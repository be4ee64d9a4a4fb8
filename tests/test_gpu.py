"""The code that a GPU runs. PyTorch's meta device stands in for one: it holds no values, so reading one is an error."""

from collections import Counter

import numpy as np
import pytest
import torch
from labelled import filler

from promptaste.graph.annotation import annotate_graphs
from promptaste.lm import devices
from promptaste.lm.beam import SpanScorer
from promptaste.lm.causal import CausalLM
from promptaste.lm.masked import MaskedLM
from promptaste.parser.loss import GraphLoss
from promptaste.parser.model import attention_bias
from promptaste.parser.network import Network
from promptaste.recipes import load_recipe
from promptaste.schemas.errors import PromptasteError

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
SENTENCES = [["Good", "lid", "."], ["The", "unpronounceable", "hinges", "are", "icky", "."]]


def network_on(device, encoder, **changes):
    settings = load_recipe("default").parser.model_copy(update={"encoder": str(encoder), "layers": 0, **changes})
    return Network.pretrained(settings, torch.device(device), seed=0)


@pytest.mark.parametrize("parts", [{}, {"attention_heads": 2, "iterations": 2}])
def test_a_training_step_keeps_to_the_device_and_never_waits_for_it(tiny_encoder, parts):
    network = network_on("meta", tiny_encoder, **parts)
    loss = GraphLoss(network, annotate_graphs(filler().spans(6, Counter()), "", Counter()), 0.1)
    loss(range(6)).backward()
    assert network.parser.anchors.grad.is_meta


def test_the_bias_masks_what_the_library_s_own_mask_does(tiny_encoder):
    network = network_on("cpu", tiny_encoder)
    tokens, owners, _ = network.tensors(network.vocabulary.inputs(SENTENCES))
    ours, theirs, unmasked = (
        network.parser.encoder.eval()(input_ids=tokens, attention_mask=mask).last_hidden_state
        for mask in (attention_bias(owners > -2), owners > -2, None)
    )
    torch.testing.assert_close(ours, theirs)
    assert not torch.allclose(ours, unmasked, atol=1e-4)


def test_a_gpu_must_exist_and_does_without_cudnn_s_attention(monkeypatch, request):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    request.addfinalizer(lambda: torch.backends.cuda.enable_cudnn_sdp(True))
    with pytest.raises(PromptasteError, match="The last GPU here is cuda:1"):
        devices.pick_device("cuda:2")
    assert devices.pick_device().type == "cuda"
    assert not torch.backends.cuda.cudnn_sdp_enabled()


@needs_gpu
def test_the_network_predicts_as_on_a_processor(tiny_encoder):
    for ours, theirs in zip(*(network_on(device, tiny_encoder).predict(SENTENCES) for device in ("cuda", "cpu"))):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


@needs_gpu
def test_beams_are_those_of_a_processor(masked_lm, float32):
    prompts = [masked_lm.prompt("The hotel's", 2, " was great.")]
    on_gpu = MaskedLM("distilbert/distilroberta-base", devices.pick_device("cuda"))
    (ours,), (theirs,) = (SpanScorer(lm).search(prompts, 5) for lm in (on_gpu, masked_lm))
    assert ours == pytest.approx(theirs, abs=1e-2)


@needs_gpu
def test_cold_drafts_are_those_of_a_processor(float32):
    writers = [CausalLM("HuggingFaceTB/SmolLM2-135M-Instruct", devices.pick_device(name)) for name in ("cuda", "cpu")]
    ours, theirs = (lm.continuations(lm.prompt("A hotel:", "", False), [" The", " I"], 6, 1e-4, 0) for lm in writers)
    assert ours == theirs
