"""A model's phrase encoder and its heads, with a memory of the vectors that it has made."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from promptaste import progress
from promptaste.batches import of_size
from promptaste.extraction.folder import read_info, verify
from promptaste.grouping.embedding import TOPICS_ONNX, TOPICS_TOKENIZER, Encoder, unit
from promptaste.grouping.heads import HEADS_FILE, Heads, fit_heads
from promptaste.store.memory import Memory

READING_VERSION = 1
"""Raise it when the same encoder would give other vectors or heads, so that remembered ones are not reused."""
PHRASES_AT_ONCE = 8192


class PhraseReader:
    def __init__(self, folder: Path) -> None:
        info = read_info(folder)
        self.is_trained = HEADS_FILE in info.files
        """False for models of formats 1 and 2, whose encoder is as it was published."""
        verify(folder, [TOPICS_ONNX, TOPICS_TOKENIZER, *([HEADS_FILE] if self.is_trained else [])])
        self.fingerprint = f"{info.id}-{READING_VERSION}-phrases-{info.files[TOPICS_ONNX][:16]}"
        self._folder, self._memory = folder, Memory.named(self.fingerprint)
        self.heads = Heads((folder / HEADS_FILE).read_bytes() if self.is_trained else self._fitted_heads())

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._folder)

    def _fitted_heads(self) -> bytes:
        memory = Memory.named(f"{self.fingerprint}-heads")
        if not (content := memory.recall([HEADS_FILE]).get(HEADS_FILE)):
            memory.remember({HEADS_FILE: (content := fit_heads(self._encoder, share=0.5))})
        return content

    def __call__(self, phrases: Sequence[str]) -> np.ndarray:
        """Unit vectors `[phrases, size]`."""
        return unit(self.rounded(phrases).astype(np.float32))

    def rounded(self, phrases: Sequence[str]) -> np.ndarray:
        """The same directions in a byte a number, as they are remembered."""
        known = self._memory.recall(distinct := dict.fromkeys(phrases))
        batches = list(of_size(sorted(distinct.keys() - known.keys(), key=len), PHRASES_AT_ONCE))
        for batch in progress.track(batches, "Reading clauses"):
            vectors = self._encoder(batch)
            rounded = (127 * vectors / np.abs(vectors).max(1, keepdims=True)).round().astype(np.int8)
            self._memory.remember(fresh := dict(zip(batch, map(np.ndarray.tobytes, rounded))))
            known |= fresh
        return np.frombuffer(b"".join(map(known.__getitem__, phrases)), np.int8).reshape(-1, len(self.heads.mean))
