"""Running an exported parser on processors, without torch."""

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

import joblib
import numpy as np
import onnxruntime

from promptaste.batches import of_equal_length, of_size
from promptaste.graph.inputs import ParserInputs, Vocabulary
from promptaste.graph.runtime import unpadded

ONNX_FILE = "model.onnx"
CHARACTERS_A_CORE = 60_000
"""Under a second's work."""
TOKENS_A_RUN = 256
"""Enough to repay reading the weights, and few enough to stay in a core's cache."""
PARTS_A_CORE = 6
"""Cores take a part at a time, so they finish nearly together."""
MOST_THREADS = 4
"""More cores than this would queue for the interpreter's lock, so a large batch goes to a process on each."""
SENTENCES_A_PROCESS = 128
"""A batch with fewer for each core would not repay starting the processes."""
MOST_CORES = 32
"""One process splits and decodes the text for all of them, and cannot keep many more busy."""
IDLE_SECONDS = 30


def usable_cores() -> int:
    """Within this process's affinity, and its container's quota."""
    return joblib.cpu_count()


def open_session(path: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # A pattern serves one input shape, and sentences have many.
    slower = ["SkipLayerNormFusion"]  # Its kernel takes longer than the two that it replaces.
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"], disabled_optimizers=slower)


def tokens_a_run(session: onnxruntime.InferenceSession) -> int:
    """0 for a graph that reads one text at a time."""
    return 0 if session.get_inputs()[0].shape[0] == 1 else TOKENS_A_RUN


class OnnxRuntime:
    """Sentences with equally many tokens run together, if the graph allows it. None can affect another's result."""

    FILES = (ONNX_FILE, "tokenizer.json", "words.json")

    def __init__(self, folder: Path) -> None:
        self._path = (folder / ONNX_FILE).resolve()
        self._stamp = _stamp(self._path)
        self._session = open_session(self._path)
        self._tokens_a_run = tokens_a_run(self._session)
        self._vocabulary = Vocabulary.load(folder)
        self._cores = min(usable_cores(), MOST_CORES)
        self.characters_at_once = CHARACTERS_A_CORE * self._cores

    def start(self, sentences: Sequence[Sequence[str]]) -> Iterator[np.ndarray]:
        encoded = self._vocabulary.encode(sentences)
        # The product for a single word is summed in another order, so padding it would change its last bits.
        lengths, is_single = encoded.lengths, [len(sentence) == 1 for sentence in sentences]
        batches = sorted(of_equal_length(lengths, self._tokens_a_run, is_single), key=lambda batch: -lengths[batch[0]])
        size = len(batches) // (PARTS_A_CORE * self._cores) + 1
        parts = list(map(encoded.each_padded, of_size(batches, size)))
        return unpadded(sentences, zip(batches, self._spread(parts, len(sentences)), strict=True))

    def _spread(self, parts: list[list[ParserInputs]], sentences: int) -> Iterator[np.ndarray]:
        if self._suits_processes(sentences):
            options = {"return_as": "generator", "pre_dispatch": "all", "batch_size": 1}
            spread = joblib.Parallel(self._cores, "loky", idle_worker_timeout=IDLE_SECONDS, **options)
            return chain.from_iterable(spread(joblib.delayed(_run_apart)(self._path, self._stamp, p) for p in parts))
        pool = ThreadPoolExecutor(self._cores)
        running = pool.map(partial(_run, self._session), parts)
        pool.shutdown(wait=False)
        return chain.from_iterable(running)

    def _suits_processes(self, sentences: int) -> bool:
        """Processes open the model for themselves, so it must still be on disk as it was loaded."""
        wanted = self._cores > MOST_THREADS and sentences >= SENTENCES_A_PROCESS * self._cores
        return wanted and not multiprocessing.current_process().daemon and _stamp(self._path) == self._stamp


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


def _run(session: onnxruntime.InferenceSession, part: list[ParserInputs]) -> list[np.ndarray]:
    return [session.run(None, inputs._asdict())[0] for inputs in part]


@lru_cache(maxsize=1)
def _session_of_process(path: Path, _stamp: object) -> onnxruntime.InferenceSession:
    return open_session(path)


def _run_apart(path: Path, stamp: object, part: list[ParserInputs]) -> list[np.ndarray]:
    return _run(_session_of_process(path, stamp), part)
