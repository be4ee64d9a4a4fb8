"""The phrase encoder in a model folder, so that issues, topics and themes are found offline and without torch."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from promptaste.batches import of_equal_length
from promptaste.extraction.runtime import open_session, tokens_a_run, usable_cores

TOPICS_ONNX = "topics.onnx"
TOPICS_TOKENIZER = "topics-tokenizer.json"
MAX_TOKENS = 32


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


class Encoder:
    """Phrases with equally many tokens run together, if the graph allows it, so that none needs padding."""

    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / TOPICS_ONNX)
        self._tokens_a_run = tokens_a_run(self._session)
        self._tokenizer = Tokenizer.from_file(str(folder / TOPICS_TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def __call__(self, phrases: Sequence[str]) -> np.ndarray:
        """Unit vectors `[phrases, size]`, of one phrase or more."""
        tokens = [self._tokenizer.encode(phrase).ids for phrase in phrases]
        batches = list(of_equal_length(list(map(len, tokens)), self._tokens_a_run))
        with ThreadPoolExecutor(usable_cores()) as pool:
            vectors = np.concatenate(list(pool.map(self._embed, ([tokens[i] for i in batch] for batch in batches))))
        return unit(vectors[np.argsort(list(chain.from_iterable(batches)))])

    def _embed(self, tokens: list[list[int]]) -> np.ndarray:
        return self._session.run(None, {"tokens": np.array(tokens, np.int64)})[0]
