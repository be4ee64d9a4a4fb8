"""Cheap signs that a generated sentence does not read as a person's."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise

from promptaste.schemas.triplets import Example
from promptaste.text.english import opinion_vocabulary, singular
from promptaste.text.words import content_words, lower_words, split_words

FEWEST_WORDS, MOST_WORDS = 4, 32
LONGEST_DRAFT = 24
"""A small writer loses its thread in longer sentences."""
_WHOLE_SENTENCE = re.compile(r"[A-Z][^\"()*]*[\w%][.!]")


class Usage:
    """The words, and the pairs of words in a row, that good text has."""

    def __init__(self, corpus: Iterable[Example], drafts: Iterable[Example], is_word: Callable[[str], bool]) -> None:
        """A draft cannot vouch for itself, so it takes several. `is_word` stands for a dictionary."""
        trusted, drafted = ([lower_words(example.text) for example in each] for each in (corpus, drafts))
        words = Counter(word for sentence in drafted for word in set(sentence))
        pairs = Counter(pair for sentence in drafted for pair in set(pairwise(sentence)))
        self._words = {word for sentence in trusted for word in sentence} | opinion_vocabulary()
        self._words |= {word for word, count in words.items() if count >= 4}
        self._pairs = {pair for sentence in trusted for pair in pairwise(sentence)}
        self._pairs |= {pair for pair, count in pairs.items() if count >= 2}
        self._is_word = is_word

    def knows(self, word: str) -> bool:
        parts = re.findall(r"[^\W\d]+", word)
        return word in self._words or all(
            part in self._words or self._is_word(part) or self._is_word(singular(part)) for part in parts
        )

    def odd_pairs(self, example: Example) -> int:
        """Among the words outside the labels. Aspects and opinions are meant to be new."""
        words = split_words(example.text)
        free = [not any(span.start <= word.start < span.end for span in example.spans) for word in words]
        pairs = zip(pairwise(word.form.lower() for word in words), pairwise(free))
        return sum(pair not in self._pairs for pair, are_free in pairs if all(are_free))


def form_fault(example: Example) -> str | None:
    """What can be told from the sentence alone."""
    if not _WHOLE_SENTENCE.fullmatch(example.text) or re.search(r"  |\.\.|^[^a-z]*$", example.text):
        return "no whole sentence"
    if not FEWEST_WORDS <= len(split_words(example.text)) <= MOST_WORDS:
        return "too short or too long"
    words = content_words(example.text)
    return "repeats a word" if len(set(words)) < len(words) else None


def draft_fault(example: Example, usage: Usage) -> str | None:
    words = split_words(example.text)
    if len(words) > LONGEST_DRAFT:
        return "too short or too long"
    if not all(usage.knows(word.form.lower()) for word in words):
        return "unknown word"
    if usage.odd_pairs(example) > (1 if example.findings else 0):
        return "unusual wording"
    if _contrasts_nothing(example):
        return "contrast of like with like"
    return None


def _contrasts_nothing(example: Example) -> bool:
    """As in "the lid is good, but the box is nice"."""
    turn = re.search(r"\bbut\b", example.text)
    if not turn:
        return False
    before = {f.polarity for f in example.findings if f.opinion.start < turn.start()}
    after = {f.polarity for f in example.findings if f.opinion.start > turn.start()}
    return bool(before) and (before == after or not after)
