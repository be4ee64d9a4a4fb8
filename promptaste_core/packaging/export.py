"""ONNX graphs, traced from the one definition of each model and quantised for processors.

The scales of quantisation never depend on other texts: a graph has one for each token, or reads one text at a time.
"""

import logging
import tempfile
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from promptaste.grouping.embedding import TOPICS_ONNX, TOPICS_TOKENIZER, Encoder
from promptaste.grouping.heads import HEADS_FILE, fit_heads
from promptaste.grouping.training import train_phrases
from promptaste.lm import hub
from promptaste.packaging.quantising import quantise_by_token
from promptaste.parser.network import Network
from promptaste.writing.phrases import written_phrases

SMOOTHING = 0.5


def export_parser(network: Network, path: Path, calibration: Sequence[Sequence[str]] = ()) -> None:
    """In int8 if there are sentences to calibrate on, and otherwise in float32."""
    settings = network.parser.settings
    # In these parts, the padding after a sentence's last word would change its scores.
    batched = not (settings.lstm_layers or settings.attention_heads or settings.iterations)
    sentence = ["The", "tracer", "reads", "this", "unremarkable", "sentence", "."]
    inputs = network.vocabulary.inputs([sentence] * (2 if batched else 1))
    example = dict(zip(inputs._fields, network.tensors(inputs)))
    if not calibration:
        _trace(network.parser, example, path)
    else:
        quantise = quantise_by_token if batched else partial(_quantise_by_text, ["MatMul"])
        _export_int8(_smoothed(network, calibration), example, path, quantise)


def _smoothed(network: Network, sentences: Sequence[Sequence[str]]) -> torch.nn.Module:
    """An equivalent parser whose layers read inputs of an even size.

    A few channels of a transformer are far larger than the rest, and would take most of an 8-bit range. Dividing them
    by a factor, and multiplying their weights by it, leaves every product as it was.
    """
    copy = Network(deepcopy(network.parser), network.vocabulary)
    peaks: dict[torch.nn.Module, torch.Tensor] = {}

    def record(layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        peak = inputs[0].flatten(end_dim=-2).abs().amax(0)
        peaks[layer] = torch.maximum(peak, peaks.get(layer, peak))

    with ExitStack() as hooks:
        for layer in copy.parser.encoder.modules():
            if isinstance(layer, torch.nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(record))
        list(copy.start(sentences))
    for layer, peak in peaks.items():
        factor = peak.clamp(min=peak.median()) ** -SMOOTHING
        layer.get_parameter("weight").data /= factor
        layer.register_forward_pre_hook(partial(_scale_input, factor))
    return copy.parser


def _scale_input(factor: torch.Tensor, _layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> torch.Tensor:
    return inputs[0] * factor


class _MeanPooled(torch.nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        # As a product, because the order in which ONNX Runtime sums a mean depends on the size of the batch.
        shares = torch.ones_like(tokens).float().softmax(1)
        return (shares[:, None] @ self.encoder(input_ids=tokens).last_hidden_state)[:, 0]


def export_phrase_encoder(name: str, share: float, device: torch.device, folder: Path) -> None:
    """Train it on that `share` of the written domains, and write it with its heads."""
    tokenizer, encoder = hub.pretrained("AutoTokenizer", name), hub.pretrained("AutoModel", name, dtype=torch.float32)
    (folder / TOPICS_TOKENIZER).write_text(tokenizer.backend_tokenizer.to_str(), encoding="utf-8")
    example = {"tokens": torch.tensor([tokenizer.encode("a few words")] * 2)}
    train_phrases(encoder.to(device), tokenizer, written_phrases(share))
    _export_int8(_MeanPooled(encoder.cpu()), example, folder / TOPICS_ONNX, _quantise_with_table)
    (folder / HEADS_FILE).write_bytes(fit_heads(Encoder(folder), share))


def _quantise_with_table(source: Path, target: Path) -> None:
    """The table of tokens is half of a small encoder, and its one scale depends on no text."""
    quantise_by_token(source, target)
    _quantise_by_text(["Gather"], target, target)


def _export_int8(
    module: torch.nn.Module, example: dict[str, torch.Tensor], path: Path, quantise: Callable[[Path, Path], None]
) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        _trace(module, example, Path(scratch) / "float.onnx")
        quantise(Path(scratch) / "float.onnx", path)


def _trace(module: torch.nn.Module, example: dict[str, torch.Tensor], path: Path) -> None:
    """An example of several texts gives a graph that reads any number, if they have equally many tokens."""
    batch = {0: "texts"} if len(example["tokens"]) > 1 else {}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            tuple(example.values()),
            path,
            input_names=list(example),
            dynamic_axes={name: batch | {1: "words" if name == "words" else "tokens"} for name in example},
            dynamo=False,  # Tracing takes two seconds, and torch.export many times as long.
        )


def _quantise_by_text(operators: list[str], source: Path, target: Path) -> None:
    logging.disable(logging.WARNING)  # The quantiser gives advice through the root logger.
    try:
        # Seven-bit weights cannot saturate the 16-bit sums of processors without VNNI.
        quantize_dynamic(source, target, operators, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
    finally:
        logging.disable(logging.NOTSET)
