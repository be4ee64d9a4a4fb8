"""A sentence encoder kept in the model folder, so that topics and themes are found offline and without torch."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from promptaste.extraction.folder import verify
from promptaste.extraction.runtime import batch_tokens, open_session, usable_cores

TOPICS_ONNX = "topics.onnx"
TOPICS_TOKENIZER = "topics-tokenizer.json"
MAX_TOKENS = 32


class Encoder:
    """Phrases with equally many tokens run together, if the graph allows it, so that none needs padding."""

    def __init__(self, folder: Path) -> None:
        self.checksum = verify(folder, [TOPICS_ONNX, TOPICS_TOKENIZER]).files[TOPICS_ONNX]
        self._session = open_session(folder / TOPICS_ONNX)
        self._batch_tokens = batch_tokens(self._session)
        self._tokenizer = Tokenizer.from_file(str(folder / TOPICS_TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def __call__(self, phrases: Sequence[str]) -> np.ndarray:
        """Unit vectors `[phrases, size]`."""
        tokens = {phrase: self._tokenizer.encode(phrase).ids for phrase in dict.fromkeys(phrases)}
        batches = list(self._batches(tokens))
        with ThreadPoolExecutor(usable_cores()) as pool:
            embedded = pool.map(self._embed, ([tokens[phrase] for phrase in batch] for batch in batches))
            vectors = dict(zip(chain.from_iterable(batches), chain.from_iterable(embedded)))
        return np.array([vectors[phrase] for phrase in phrases])

    def _batches(self, tokens: Mapping[str, list[int]]) -> Iterator[list[str]]:
        by_length = defaultdict(list)
        for phrase, ids in tokens.items():
            by_length[len(ids)].append(phrase)
        for length, phrases in by_length.items():
            size = max(self._batch_tokens // length, 1)
            yield from (phrases[start : start + size] for start in range(0, len(phrases), size))

    def _embed(self, tokens: list[list[int]]) -> np.ndarray:
        vectors = self._session.run(None, {"tokens": np.array(tokens, np.int64)})[0]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
