"""A sentence encoder kept in the model folder, so that topics are grouped offline and without torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from promptaste.extraction.runtime import open_session

TOPICS_ONNX = "topics.onnx"
TOPICS_TOKENIZER = "topics-tokenizer.json"


def embed(folder: Path, phrases: Sequence[str]) -> np.ndarray:
    """Unit vectors `[phrases, size]`."""
    session, tokenizer = open_session(folder / TOPICS_ONNX), Tokenizer.from_file(str(folder / TOPICS_TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(32)
    ids = (tokenizer.encode(phrase.encode(errors="replace").decode()).ids for phrase in phrases)
    vectors = np.array([session.run(None, {"tokens": np.array([row], np.int64)})[0][0] for row in ids])
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
