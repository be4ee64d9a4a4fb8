"""ONNX graphs, traced from the one definition of each model and quantised for processors.

A graph reads one text at a time, so the scales of dynamic quantisation depend on that text alone.
"""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from promptaste.graph.inputs import Inputs
from promptaste.lm import hub
from promptaste.parser.network import Network

SMOOTHING = 0.5


def export_parser(network: Network, path: Path, calibration: Sequence[Sequence[str]] = ()) -> None:
    """In int8 if there are sentences to calibrate on, and otherwise in float32."""
    example = network.tensors(
        network.vocabulary.inputs([["The", "tracer", "reads", "this", "unremarkable", "sentence", "."]])
    )
    parser = _smoothed(network, calibration) if calibration else network.parser
    _export(parser, dict(zip(Inputs._fields, example)), path, ["MatMul"] if calibration else [])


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
        copy.predict(sentences)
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
        return self.encoder(input_ids=tokens).last_hidden_state.mean(1)


def export_sentence_encoder(name: str, path: Path, tokenizer_path: Path) -> None:
    tokenizer = hub.pretrained("AutoTokenizer", name)
    tokenizer_path.write_text(tokenizer.backend_tokenizer.to_str(), encoding="utf-8")
    encoder = _MeanPooled(hub.pretrained("AutoModel", name, dtype=torch.float32))
    _export(encoder, {"tokens": torch.tensor([tokenizer.encode("a few words")])}, path, ["MatMul", "Gather"])


def _export(module: torch.nn.Module, inputs: dict[str, torch.Tensor], path: Path, quantised: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch, warnings.catch_warnings(action="ignore"):
        traced = Path(scratch) / "float.onnx" if quantised else path
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            traced,
            input_names=list(inputs),
            dynamic_axes={name: {1: "words" if name == "words" else "tokens"} for name in inputs},
            dynamo=False,  # Tracing takes two seconds, and torch.export many times as long.
        )
        if quantised:
            logging.disable(logging.WARNING)  # The quantiser gives advice through the root logger.
            try:
                # Seven-bit weights cannot saturate the 16-bit sums of processors without VNNI.
                quantize_dynamic(
                    traced, path, quantised, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
                )
            finally:
                logging.disable(logging.NOTSET)
