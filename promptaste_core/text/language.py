"""Which of a text's sentences are English."""

import threading
from functools import cache
from typing import Any

from promptaste.text.english import opinion_vocabulary, word_list
from promptaste.text.voices import versions
from promptaste.text.words import Word, split_sentences

SAMPLE_CHARACTERS = 300
PLAIN_SHARE = 0.25
"""A sentence with this share of common English words needs no identifier."""
MINOR_SHARE = 0.25
"""Nor does a rest that is under this share of the text."""
LEAD = 12.0
"""In nats, by which another language must win. Short English texts often score a little better in some other."""
_ENDINGS = ("ious", "eous", "ful", "less", "ness", "ly", "ght", "ghts", "thing")
_LOADING = threading.Lock()
Sentences = list[list[Word]]


def english_sentences(text: str) -> Sentences | None:
    """The customer's own sentences, less those in another language. None if that leaves nothing."""
    for version in versions(text):
        sentences = split_sentences(version)
        if english := _english_part(sentences):
            return english
    return None if sentences else []


def _english_part(sentences: Sentences) -> Sentences:
    plain: Sentences = []
    unsure: Sentences = []
    for sentence in sentences:
        (plain if _is_plain(sentence) else unsure).append(sentence)
    if _length(unsure) <= MINOR_SHARE * _length(sentences) or _lead(unsure) < LEAD:
        return sentences
    # An exclamation in English does not make a review one that was read.
    return plain if sum(map(len, plain)) > 4 else []


@cache
def _common_words() -> frozenset[str]:
    lists = map(word_list, ("pronouns", "function_words", "negators", "everyday"))
    return opinion_vocabulary().union(*lists) - word_list("also_foreign")


def _is_plain(sentence: list[Word]) -> bool:
    words = [word.form.lower() for word in sentence if word.form[0].isalpha()]
    common = _common_words()
    return sum(word in common or word.endswith(_ENDINGS) for word in words) >= max(PLAIN_SHARE * len(words), 1)


def _length(sentences: Sentences) -> int:
    return sum(sentence[-1].end - sentence[0].start for sentence in sentences)


@cache
def _identifier() -> Any:
    from py3langid import langid

    with _LOADING:  # Otherwise each thread that arrives during the first call loads a copy of the model.
        langid.classify("")
    return langid


def _lead(sentences: Sentences) -> float:
    """Of the likeliest language over English."""
    words = (word.form for sentence in sentences[:20] for word in sentence if word.form[0].isalpha())
    ranking = _identifier().rank(" ".join(words)[:SAMPLE_CHARACTERS].lower())
    return float(ranking[0][1] - dict(ranking)["en"])
