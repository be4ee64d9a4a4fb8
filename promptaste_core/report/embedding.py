"""A sentence encoder kept in the model folder, so that topics and themes are found offline and without torch."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from promptaste.extraction.folder import verify
from promptaste.extraction.runtime import open_session, usable_cores

TOPICS_ONNX = "topics.onnx"
TOPICS_TOKENIZER = "topics-tokenizer.json"
MAX_TOKENS = 32


class Encoder:
    """Phrases run singly, spread over the cores, so that none can affect another's vector."""

    def __init__(self, folder: Path) -> None:
        self.checksum = verify(folder, [TOPICS_ONNX, TOPICS_TOKENIZER]).files[TOPICS_ONNX]
        self._session = open_session(folder / TOPICS_ONNX)
        self._tokenizer = Tokenizer.from_file(str(folder / TOPICS_TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def __call__(self, phrases: Sequence[str]) -> np.ndarray:
        """Unit vectors `[phrases, size]`."""
        distinct = list(dict.fromkeys(phrases))
        tokens = [np.array([self._tokenizer.encode(phrase).ids], np.int64) for phrase in distinct]
        with ThreadPoolExecutor(usable_cores()) as pool:
            vectors = dict(zip(distinct, pool.map(self._embed, tokens)))
        return np.array([vectors[phrase] for phrase in phrases])

    def _embed(self, tokens: np.ndarray) -> np.ndarray:
        vector = self._session.run(None, {"tokens": tokens})[0][0]
        return vector / np.linalg.norm(vector)
