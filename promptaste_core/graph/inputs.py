"""Words to the parser's input arrays. Training and extraction share this, and it needs no torch."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

MAX_PIECES = 8
"""Tokens kept of one word, so that a window of words always fits an encoder of 512 positions."""


class Inputs(NamedTuple):
    tokens: np.ndarray
    """`[batch, tokens]` ids."""
    owners: np.ndarray
    """`[batch, tokens]`: each token's word, -1 for the encoder's own tokens and -2 for padding."""
    words: np.ndarray
    """`[batch, words]` GloVe rows, 1 for a word without one and 0 for padding."""


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer, glove_words: Sequence[str] = ()) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer = tokenizer
        self.glove_words = glove_words
        self._rows = {word: row for row, word in enumerate(glove_words, start=2)}
        self._start, *_, self._end = tokenizer.encode("a").ids
        self._pieces = lru_cache(maxsize=200_000)(self._split)

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        glove_words = json.loads((folder / "words.json").read_text(encoding="utf-8"))
        return cls(Tokenizer.from_file(str(folder / "tokenizer.json")), glove_words)

    def save(self, folder: Path) -> None:
        (folder / "tokenizer.json").write_text(self.tokenizer.to_str(), encoding="utf-8")
        (folder / "words.json").write_text(json.dumps(self.glove_words), encoding="utf-8")

    def _split(self, word: str) -> list[int]:
        return self.tokenizer.encode(" " + word, add_special_tokens=False).ids[:MAX_PIECES] or [self._end]

    def length(self, sentence: Sequence[str]) -> int:
        return 2 + sum(len(self._pieces(word)) for word in sentence)

    def inputs(self, sentences: Sequence[Sequence[str]]) -> Inputs:
        shape = len(sentences), max(map(self.length, sentences))
        tokens, owners = np.full(shape, self._end, np.int64), np.full(shape, -2, np.int64)
        words = np.zeros((len(sentences), max(map(len, sentences))), np.int64)
        for row, sentence in enumerate(sentences):
            pieces = [self._pieces(word) for word in sentence]
            ids = [self._start, *(token for word in pieces for token in word), self._end]
            tokens[row, : len(ids)] = ids
            owners[row, : len(ids)] = [-1, *(i for i, word in enumerate(pieces) for _ in word), -1]
            words[row, : len(sentence)] = [self._rows.get(word.lower(), 1) for word in sentence]
        return Inputs(tokens, owners, words)


def token_batches(lengths: Sequence[int], order: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices of similar length, at most `budget` tokens with padding. Equal lengths keep their `order`."""
    batch: list[int] = []
    for index in sorted(order, key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
