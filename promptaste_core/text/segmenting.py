"""The words and sentences of many texts at once, as arrays. Training, extraction and reports all split text here."""

import struct
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from promptaste.memo import Memo
from promptaste.ragged import bounds_of, lengths_of, rows_and_places
from promptaste.text.language import ENGLISH, Language
from promptaste.text.words import Word, chunks_of, split_words

WINDOW = 60
"""The most words that the parser reads at once."""
OVERLAP = 20
STOPS = frozenset(".!?")
_PACKED = struct.Struct("=4i")
"""A word's start and end in its chunk, whether it starts a block, and whether it is a stop."""


class Words(NamedTuple):
    """The columns of `Word`, for the words of several texts in a row. Offsets count from a word's own text."""

    forms: tuple[str, ...]
    starts: np.ndarray
    ends: np.ndarray


class Runs(NamedTuple):
    """Sentences or windows: run `i` is of text `texts[i]`, from word `firsts[i]` to just before word `stops[i]`."""

    texts: np.ndarray
    firsts: np.ndarray
    stops: np.ndarray

    def take(self, chosen: np.ndarray | slice) -> "Runs":
        return Runs(self.texts[chosen], self.firsts[chosen], self.stops[chosen])

    def forms(self, words: Words) -> list[tuple[str, ...]]:
        forms = words.forms
        return [forms[first:stop] for first, stop in zip(self.firsts.tolist(), self.stops.tolist())]


@cache
def _splitter(language: Language) -> Memo[tuple[tuple[str, ...], bytes]]:
    def split(chunk: str) -> tuple[tuple[str, ...], bytes]:
        words = split_words(chunk, language)
        packed = [_PACKED.pack(start, end, block, form in STOPS) for form, start, end, block in words]
        return tuple(map(itemgetter(0), words)), b"".join(packed)

    return Memo(lambda chunks: map(split, chunks))


def split_texts(texts: Sequence[str], language: Language = ENGLISH) -> tuple[Words, Runs]:
    """Every word, and the sentences. Most chunks of text recur, so each is split once and then looked up."""
    chunks: list[str] = []
    text_bounds = [0]
    for text in texts:
        chunks += chunks_of(text, language)
        text_bounds.append(len(chunks))
    split = _splitter(language)(chunks)
    forms = list(map(itemgetter(0), split))
    starts, ends, blocks, stops = np.frombuffer(b"".join(map(itemgetter(1), split)), np.int32).reshape(-1, 4).T

    text_of_chunk, place = rows_and_places(np.diff(text_bounds))
    offsets = bounds_of(lengths_of(chunks) + 1)[:-1]
    offsets = offsets - offsets[np.arange(len(chunks)) - place]
    counts = lengths_of(forms)
    text_of_word, offsets = text_of_chunk.repeat(counts), offsets.repeat(counts)
    words = Words(tuple(chain.from_iterable(forms)), starts + offsets, ends + offsets)

    certain = (blocks > 0) | (np.diff(text_of_word, prepend=-1) > 0)
    bounds = np.array([*_sentence_starts(words, certain, np.roll(stops, 1) > 0, language), len(words.forms)])
    return words, Runs(text_of_word[bounds[:-1]], bounds[:-1], bounds[1:])


def sentence_words(texts: Sequence[str], language: Language = ENGLISH) -> list[list[list[Word]]]:
    """`split_texts` as lists: each text's sentences, and each sentence's words."""
    words, runs = split_texts(texts, language)
    listed = list(map(Word, words.forms, words.starts.tolist(), words.ends.tolist()))
    sentences: list[list[list[Word]]] = [[] for _ in texts]
    for text, first, stop in zip(*(column.tolist() for column in runs)):
        sentences[text].append(listed[first:stop])
    return sentences


def _sentence_starts(words: Words, certain: np.ndarray, after_stop: np.ndarray, language: Language) -> Iterator[int]:
    at = np.flatnonzero(certain | after_stop)
    repeated = words.ends[at - 1] - words.starts[at - 1] > 1
    spaced = words.starts[at] > words.ends[at - 1]
    forms, first = words.forms, 0
    for i, starts, is_repeated, is_spaced in zip(*(row.tolist() for row in (at, certain[at], repeated, spaced))):
        if starts or _ends_sentence(forms[max(first, i - 2) : i], forms[i], is_repeated, is_spaced, language):
            yield (first := i)


def _ends_sentence(tail: Sequence[str], following: str, repeated: bool, spaced: bool, language: Language) -> bool:
    """`tail` is one of `STOPS`, after the word before it if its sentence has one. A space follows it if `spaced`."""
    if following in ".!?)":
        return False
    if repeated and tail[-1] == ".":  # An ellipsis often joins an aspect to its opinion.
        return following[0].isupper()
    if tail[-1] != "." or len(tail) == 1:
        return True
    before = tail[0].lower()
    capitalised = following[0].isupper() and spaced
    if before in language.titles or (len(before) == 1 and before.isalpha()):
        return capitalised and following.lower() in language.grammatical  # "Dr. Li" goes on, but not "Main St. The".
    return capitalised or before not in language.abbreviations


def windows_of(sentences: Runs) -> tuple[Runs, Runs]:
    """Overlapping runs of at most `WINDOW` words, and the part of each whose opinions it answers for."""
    step, margin = WINDOW - OVERLAP, OVERLAP // 2
    beyond_first = np.maximum(sentences.stops - sentences.firsts - WINDOW, 0)
    rows, places = rows_and_places(1 + np.ceil(beyond_first / step).astype(np.int64))
    texts, firsts, ends = sentences.take(rows)
    firsts = firsts + step * places
    stops = np.minimum(firsts + WINDOW, ends)
    owned = Runs(texts, np.where(places > 0, firsts + margin, firsts), np.where(stops < ends, stops - margin, stops))
    return Runs(texts, firsts, stops), owned
