"""Running an exported parser on processors, without torch."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from promptaste.graph.inputs import Vocabulary

ONNX_FILE = "model.onnx"


def usable_cores() -> int | None:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def open_session(path: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # A pattern serves one input shape, and sentences have many.
    slower = ["SkipLayerNormFusion"]  # Its kernel takes longer than the two that it replaces.
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"], disabled_optimizers=slower)


class OnnxRuntime:
    """Sentences run singly, spread over the cores: there is no padding, and none can affect another's result."""

    FILES = (ONNX_FILE, "tokenizer.json", "words.json")

    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / ONNX_FILE)
        self._vocabulary = Vocabulary.load(folder)
        self._cores = usable_cores()

    def predict(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Each sentence's edge probabilities `[labels, nodes, nodes]`."""
        with ThreadPoolExecutor(self._cores) as pool:
            return list(pool.map(self._predict_one, sentences))

    def _predict_one(self, sentence: Sequence[str]) -> np.ndarray:
        return self._session.run(None, self._vocabulary.inputs([sentence])._asdict())[0][0]
