"""Eight-bit products with a scale for each token, so that no text in a batch can affect another's result.

ONNX Runtime's own quantiser finds one scale for a whole batch.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

LARGEST_WEIGHT = 64
"""Seven-bit weights cannot saturate the 16-bit sums of processors without VNNI."""
RUNTIME_OPERATORS = "com.microsoft"
LEAST_PEAK = np.float32(1e-12)
_CONSTANTS: dict[str, np.ndarray] = {
    "int8.step": np.array(1 / 127, np.float32),
    "int8.zero": np.array(128, np.uint8),
    "int8.least": np.array(LEAST_PEAK),
    "int8.last_axis": np.array([-1], np.int64),
}


def quantise_by_token(source: Path, target: Path) -> None:
    """Replace each product with a matrix of weights. The graph's operator set must be 18 or later."""
    model = onnx.load(source)
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    added = dict(_CONSTANTS)
    nodes = []
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in stored and len(stored[node.input[1]].dims) == 2:
            (rows, weights), (product,) = node.input, node.output
            added[f"{weights}.int8"], added[f"{weights}.scales"] = _rounded(numpy_helper.to_array(stored[weights]))
            nodes += _product(rows, weights, product)
        else:
            nodes.append(node)
    read = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in stored.items() if name in read]
    kept += [numpy_helper.from_array(values, name) for name, values in added.items()]
    quantised = helper.make_graph(nodes, graph.name, graph.input, graph.output, kept)
    operators = [*model.opset_import, helper.make_opsetid(RUNTIME_OPERATORS, 1)]
    onnx.save(helper.make_model(quantised, opset_imports=operators, ir_version=model.ir_version), target)


def _rounded(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`[inputs, outputs]` as whole numbers, and the scale of each output."""
    scales = np.maximum(np.abs(weights).max(0), LEAST_PEAK) / np.float32(LARGEST_WEIGHT)
    return (weights / scales).round().astype(np.int8), scales


def _product(rows: str, weights: str, product: str) -> list[onnx.NodeProto]:
    """Each row is divided by its peak before it is rounded, and its product multiplied by it."""
    sizes, peak, divisor, even, rounded, unscaled = (
        f"{product}.{name}" for name in ("sizes", "peak", "divisor", "even", "rounded", "unscaled")
    )
    operands = [rounded, f"{weights}.int8", "int8.step", f"{weights}.scales", "int8.zero"]
    return [
        helper.make_node("Abs", [rows], [sizes]),
        helper.make_node("ReduceMax", [sizes, "int8.last_axis"], [peak]),
        helper.make_node("Max", [peak, "int8.least"], [divisor]),
        helper.make_node("Div", [rows, divisor], [even]),
        helper.make_node("QuantizeLinear", [even, "int8.step", "int8.zero"], [rounded]),
        helper.make_node("MatMulIntegerToFloat", operands, [unscaled], domain=RUNTIME_OPERATORS),
        helper.make_node("Mul", [unscaled, divisor], [product]),
    ]
