"""Words to the parser's input arrays. Training and extraction share this, and it needs no torch."""

import json
import struct
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, starmap
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from tokenizers import Tokenizer

from promptaste.memo import Memo
from promptaste.ragged import bounds_of, lengths_of, rows_and_places

MAX_PIECES = 8
"""Tokens kept of one word, so that a window of words always fits an encoder of 512 positions."""
_PIECE = struct.Struct("=2i")
"""A token's id; and its word's GloVe row if it is the word's first token, or else 0."""


class ParserInputs(NamedTuple):
    tokens: np.ndarray
    """`[batch, tokens]` ids."""
    owners: np.ndarray
    """`[batch, tokens]`: each token's word, -1 for the encoder's own tokens and -2 for padding."""
    words: np.ndarray
    """`[batch, words]` GloVe rows, 1 for a word without one and 0 for padding."""


class Encoded(NamedTuple):
    """The rows of `ParserInputs` for many sentences, end to end and with no padding."""

    tokens: np.ndarray
    owners: np.ndarray
    words: np.ndarray
    token_bounds: np.ndarray
    word_bounds: np.ndarray

    @property
    def lengths(self) -> list[int]:
        """In tokens."""
        return np.diff(self.token_bounds).tolist()

    def padded(self, batch: Sequence[int]) -> ParserInputs:
        rows = np.asarray(batch)
        tokens, in_tokens = _padded_places(self.token_bounds, rows)
        words, in_words = _padded_places(self.word_bounds, rows)
        return ParserInputs(
            self.tokens[tokens], np.where(in_tokens, self.owners[tokens], -2), np.where(in_words, self.words[words], 0)
        )

    def each_padded(self, batches: Sequence[Sequence[int]]) -> list[ParserInputs]:
        """`padded` of each batch, cut from that of all together, which is far quicker for many small ones."""
        whole, bounds = self.padded(list(chain.from_iterable(batches))), bounds_of(lengths_of(batches))
        longest = (np.maximum.reduceat(real.sum(1), bounds[:-1]) for real in (whole.owners > -2, whole.words > 0))
        return [
            ParserInputs(whole.tokens[rows, :tokens], whole.owners[rows, :tokens], whole.words[rows, :words])
            for rows, tokens, words in zip(starmap(slice, pairwise(bounds.tolist())), *longest)
        ]


def _padded_places(bounds: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`[rows, longest]`: each item's index, with a row's last one repeated as padding; and which are no padding."""
    firsts, stops = bounds[rows, None], bounds[rows + 1, None]
    places = firsts + np.arange((stops - firsts).max())
    return np.minimum(places, stops - 1), places < stops


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer, glove_words: Sequence[str] = ()) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer = tokenizer
        self.glove_words = glove_words
        self._rows = {word: row for row, word in enumerate(glove_words, start=2)}
        self._start, *_, self._end = tokenizer.encode("a").ids
        self._pieces = Memo(self._split)

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        glove_words = json.loads((folder / "words.json").read_text(encoding="utf-8"))
        return cls(Tokenizer.from_file(str(folder / "tokenizer.json")), glove_words)

    def save(self, folder: Path) -> None:
        (folder / "tokenizer.json").write_text(self.tokenizer.to_str(), encoding="utf-8")
        (folder / "words.json").write_text(json.dumps(self.glove_words), encoding="utf-8")

    def is_one_token(self, word: str) -> bool:
        return len(self._pieces([word])[0]) == _PIECE.size

    def _split(self, words: list[str]) -> Iterator[bytes]:
        encoding = self.tokenizer.encode([" " + word for word in words], is_pretokenized=True, add_special_tokens=False)
        pieces: list[list[int]] = [[] for _ in words]
        for owner, token in zip(cast(list[int], encoding.word_ids), encoding.ids):
            pieces[owner].append(token)
        for word, tokens in zip(words, pieces):
            first, *rest = tokens[:MAX_PIECES] or [self._end]
            yield _PIECE.pack(first, self._rows.get(word.lower(), 1)) + b"".join([_PIECE.pack(t, 0) for t in rest])

    def encode(self, sentences: Sequence[Sequence[str]]) -> Encoded:
        packed = b"".join(self._pieces(list(chain.from_iterable(sentences))))
        ids, glove_rows = np.frombuffer(packed, np.int32).reshape(-1, 2).T
        first_pieces, counts = np.flatnonzero(glove_rows), lengths_of(sentences)
        word_of_piece, word_bounds = (glove_rows > 0).cumsum() - 1, bounds_of(counts)
        sentence_of_word, place_of_word = rows_and_places(counts)
        # Each sentence gains the encoder's first and last token.
        token_bounds = np.append(first_pieces, len(ids))[word_bounds] + 2 * np.arange(len(word_bounds))
        places = np.arange(len(ids)) + 2 * sentence_of_word[word_of_piece] + 1
        tokens, owners = np.full(token_bounds[-1], self._end, np.int64), np.full(token_bounds[-1], -1, np.int64)
        tokens[token_bounds[:-1]], tokens[places], owners[places] = self._start, ids, place_of_word[word_of_piece]
        return Encoded(tokens, owners, glove_rows[first_pieces].astype(np.int64), token_bounds, word_bounds)

    def inputs(self, sentences: Sequence[Sequence[str]]) -> ParserInputs:
        return self.encode(sentences).padded(range(len(sentences)))
