"""A sentence encoder kept in the model folder, so that topics and themes are found offline and without torch."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from promptaste.batches import of_equal_length
from promptaste.extraction.folder import verify
from promptaste.extraction.runtime import open_session, tokens_a_run, usable_cores

TOPICS_ONNX = "topics.onnx"
TOPICS_TOKENIZER = "topics-tokenizer.json"
MAX_TOKENS = 32


class Encoder:
    """Phrases with equally many tokens run together, if the graph allows it, so that none needs padding."""

    def __init__(self, folder: Path) -> None:
        self.checksum = verify(folder, [TOPICS_ONNX, TOPICS_TOKENIZER]).files[TOPICS_ONNX]
        self._session = open_session(folder / TOPICS_ONNX)
        self._tokens_a_run = tokens_a_run(self._session)
        self._tokenizer = Tokenizer.from_file(str(folder / TOPICS_TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def __call__(self, phrases: Sequence[str]) -> np.ndarray:
        """Unit vectors `[phrases, size]`."""
        distinct = list(dict.fromkeys(phrases))
        tokens = [self._tokenizer.encode(phrase).ids for phrase in distinct]
        batches = list(of_equal_length(list(map(len, tokens)), self._tokens_a_run))
        with ThreadPoolExecutor(usable_cores()) as pool:
            embedded = pool.map(self._embed, ([tokens[i] for i in batch] for batch in batches))
            vectors = {distinct[i]: vector for batch, rows in zip(batches, embedded) for i, vector in zip(batch, rows)}
        return np.array([vectors[phrase] for phrase in phrases])

    def _embed(self, tokens: list[list[int]]) -> np.ndarray:
        vectors = self._session.run(None, {"tokens": np.array(tokens, np.int64)})[0]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
