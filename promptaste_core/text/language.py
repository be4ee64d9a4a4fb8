"""Which of a text's sentences are English."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from promptaste.memo import Memo
from promptaste.ragged import bounds_of, lengths_of, row_sums, rows_and_places
from promptaste.text.english import opinion_vocabulary, word_list
from promptaste.text.table import Runs, Words, split_texts
from promptaste.text.voices import versions
from promptaste.text.words import Word

SAMPLE_CHARACTERS = 300
PLAIN_SHARE = 0.25
"""A sentence with this share of common English words needs no identifier."""
MINOR_SHARE = 0.25
"""Nor does a rest that is under this share of the text."""
LEAD = 12.0
"""In nats, by which another language must win. Short English texts often score a little better in some other."""
_ENDINGS = ("ious", "eous", "ful", "less", "ness", "ly", "ght", "ghts", "thing")
_LOADING = threading.Lock()
_MARK, _RARE, _COMMON = range(3)


def english_sentences(text: str) -> list[list[Word]] | None:
    """The customer's own sentences, less those in another language. None if that leaves nothing."""
    words, sentences, foreign = english_parts([text])
    listed = list(map(Word, words.forms, words.starts.tolist(), words.ends.tolist()))
    return None if foreign[0] else [listed[first:stop] for first, stop in zip(sentences.firsts, sentences.stops)]


def english_parts(texts: Sequence[str]) -> tuple[Words, Runs, np.ndarray]:
    """`english_sentences` of many texts: their words, the sentences to read, and `[texts]` whether each is foreign."""
    by_text = list(map(versions, texts))
    text_of_version, _ = rows_and_places(lengths_of(by_text))
    words, sentences = split_texts(list(chain.from_iterable(by_text)))
    english = sentences.take(_are_english(words, sentences, len(text_of_version)))
    # A text's first version with any English is the one that is read.
    owners = text_of_version[english.texts]
    read = english._replace(texts=owners).take(english.texts == english.texts[owners.searchsorted(owners)])
    foreign = np.isin(bounds_of(lengths_of(by_text))[1:] - 1, sentences.texts)
    foreign[read.texts] = False
    return words, read, foreign


def _are_english(words: Words, sentences: Runs, texts: int) -> np.ndarray:
    kinds = np.frombuffer(bytes(_kinds(words.forms)), np.uint8)
    bounds = np.append(sentences.firsts, len(kinds))
    plain = row_sums(kinds == _COMMON, bounds) >= np.maximum(PLAIN_SHARE * row_sums(kinds != _MARK, bounds), 1)

    by_text = sentences.texts.searchsorted(np.arange(texts + 1))
    characters = words.ends[sentences.stops - 1] - words.starts[sentences.firsts]
    mixed = row_sums(characters * ~plain, by_text) > MINOR_SHARE * row_sums(characters, by_text)
    unsure = sentences.take(~plain & mixed[sentences.texts])
    samples: dict[int, list[tuple[str, ...]]] = {}
    for text, forms in zip(unsure.texts.tolist(), unsure.forms(words)):
        samples.setdefault(text, []).append(forms)
    foreign = np.isin(sentences.texts, [text for text, sample in samples.items() if _lead(sample[:20]) >= LEAD])
    # An exclamation in English does not make a review one that was read.
    enough = row_sums(np.diff(bounds) * plain, by_text) > 4
    return ~foreign | (plain & enough[sentences.texts])


@cache
def _common_words() -> frozenset[str]:
    lists = map(word_list, ("pronouns", "function_words", "negators", "everyday"))
    return opinion_vocabulary().union(*lists) - word_list("also_foreign")


@Memo
def _kinds(forms: list[str]) -> Iterator[int]:
    common = _common_words()
    for form in forms:
        if not form[0].isalpha():
            yield _MARK
        else:
            yield _COMMON if form.lower() in common or form.lower().endswith(_ENDINGS) else _RARE


@cache
def _identifier() -> Any:
    from py3langid import langid

    with _LOADING:  # Otherwise each thread that arrives during the first call loads a copy of the model.
        langid.classify("")
    return langid


def _lead(sentences: Iterable[Sequence[str]]) -> float:
    """Of the likeliest language over English."""
    words = [form for sentence in sentences for form in sentence if form[0].isalpha()]
    sample = " ".join(words)[:SAMPLE_CHARACTERS].lower()
    if _identifier().classify(sample)[0] == "en":  # Quicker than ranking every language.
        return 0.0
    ranking = _identifier().rank(sample)
    return float(ranking[0][1] - dict(ranking)["en"])
