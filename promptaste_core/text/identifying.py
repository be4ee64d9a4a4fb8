"""The language of each sentence of a review, and which sentences are therefore read."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from promptaste.memo import Memo
from promptaste.ragged import bounds_of, lengths_of, row_sums, rows_and_places
from promptaste.schemas.triplets import Sentence
from promptaste.text.language import ENGLISH, Language
from promptaste.text.segmenting import Runs, Words, split_texts
from promptaste.text.voices import versions

SAMPLE_CHARACTERS = 300
PLAIN_SHARE = 0.25
"""A sentence with this share of the language's common words needs no identifier."""
MINOR_SHARE = 0.25
"""Nor does a rest that is under this share of the text."""
LEAD = 12.0
"""In nats, by which another language must win. Short texts often score a little better in some other."""
_LOADING = threading.Lock()
_MARK, _RARE, _COMMON = range(3)


class Segments(NamedTuple):
    words: Words
    read: Runs
    """The sentences in the language that was asked for."""
    sentences: list[list[Sentence]]
    """Each text's, in any language."""


def segment(texts: Sequence[str], language: Language = ENGLISH) -> Segments:
    """The customer's own sentences. Of a text with a translation, those of the first version with any to read."""
    by_text = [versions(text, language) for text in texts]
    counts = lengths_of(by_text)
    text_of_version, _ = rows_and_places(counts)
    words, runs = split_texts(list(chain.from_iterable(by_text)), language)
    codes = _languages(words, runs, len(text_of_version), language)
    chosen = bounds_of(counts)[1:] - 1
    readable = runs.texts[codes == language.code]
    np.minimum.at(chosen, text_of_version[readable], readable)
    kept = np.isin(runs.texts, chosen)
    runs, codes = runs._replace(texts=text_of_version[runs.texts]).take(kept), codes[kept]

    sentences: list[list[Sentence]] = [[] for _ in texts]
    places = words.starts[runs.firsts].tolist(), words.ends[runs.stops - 1].tolist()
    for text, sentence in zip(runs.texts.tolist(), map(Sentence, *places, codes)):
        sentences[text].append(sentence)
    return Segments(words, runs.take(codes == language.code), sentences)


def is_foreign(sentences: Sequence[Sentence], language: Language = ENGLISH) -> bool:
    return bool(sentences) and all(sentence.language != language.code for sentence in sentences)


def _languages(words: Words, sentences: Runs, texts: int, language: Language) -> np.ndarray:
    kinds = np.frombuffer(bytes(_kinds(language)(words.forms)), np.uint8)
    bounds = np.append(sentences.firsts, len(kinds))
    plain = row_sums(kinds == _COMMON, bounds) >= np.maximum(PLAIN_SHARE * row_sums(kinds != _MARK, bounds), 1)

    by_text = sentences.texts.searchsorted(np.arange(texts + 1))
    characters = words.ends[sentences.stops - 1] - words.starts[sentences.firsts]
    mixed = row_sums(characters * ~plain, by_text) > MINOR_SHARE * row_sums(characters, by_text)
    unsure = sentences.take(~plain & mixed[sentences.texts])
    samples: dict[int, list[tuple[str, ...]]] = {}
    for text, forms in zip(unsure.texts.tolist(), unsure.forms(words)):
        samples.setdefault(text, []).append(forms)
    codes = np.full(texts, language.code, object)
    codes[list(samples)] = [_identify(sample[:20], language.code) for sample in samples.values()]
    # An exclamation in the language does not make a review one that was read.
    enough = row_sums(np.diff(bounds) * plain, by_text) > 4
    return np.where(plain & enough[sentences.texts], language.code, codes[sentences.texts])


@cache
def _kinds(language: Language) -> Memo[int]:
    def kinds(forms: list[str]) -> Iterator[int]:
        for form in map(str.lower, forms):
            if not form[0].isalpha():
                yield _MARK
            else:
                yield _COMMON if form in language.common or form.endswith(language.endings) else _RARE

    return Memo(kinds)


@cache
def _identifier() -> Any:
    from py3langid import langid

    with _LOADING:  # Otherwise each thread that arrives during the first call loads a copy of the model.
        langid.classify("")
    return langid


def _identify(sentences: Iterable[Sequence[str]], expected: str) -> str:
    words = [form for sentence in sentences for form in sentence if form[0].isalpha()]
    sample = " ".join(words)[:SAMPLE_CHARACTERS].lower()
    if _identifier().classify(sample)[0] == expected:  # Quicker than ranking every language.
        return expected
    ranking = _identifier().rank(sample)
    return str(ranking[0][0]) if ranking[0][1] - dict(ranking)[expected] >= LEAD else expected
