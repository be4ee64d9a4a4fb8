"""Cheap signs that a generated sentence does not read as a person's."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from promptaste.schemas.triplets import POLARITIES, Example, Finding
from promptaste.text.english import opinion_vocabulary, opinion_words, singular
from promptaste.text.words import Word, content_words, lower_words, split_words

FEWEST_WORDS, MOST_WORDS = 4, 24
MOST_FREE_WORDS = 1
"""Content words outside the labels. A small writer loses its thread as soon as it tells a story."""
_WHOLE_SENTENCE = re.compile(r"[A-Z][^\"()*]*[\w%][.!]")


class Usage:
    """The words, the pairs of words in a row and the opinions that good text has."""

    def __init__(self, corpus: Sequence[Example], drafts: Iterable[Example], is_word: Callable[[str], bool]) -> None:
        """A draft cannot vouch for itself, so it takes several. `is_word` stands for a dictionary."""
        trusted, drafted = ([lower_words(example.text) for example in each] for each in (corpus, drafts))
        words = Counter(word for sentence in drafted for word in set(sentence))
        pairs = Counter(pair for sentence in drafted for pair in set(pairwise(sentence)))
        self._words = {word for sentence in trusted for word in sentence} | opinion_vocabulary()
        self._words |= {word for word, count in words.items() if count >= 4}
        self._pairs = {pair for sentence in trusted for pair in pairwise(sentence)}
        self._pairs |= {pair for pair, count in pairs.items() if count >= 2}
        self._is_word = is_word
        self._opinions = Counter((f.opinion.text.lower(), f.polarity) for example in corpus for f in example.findings)
        self._opinions.update(opinion_words("adjective").items())

    def is_usual(self, finding: Finding) -> bool:
        """A known opinion, with the polarity that it mostly has."""
        counts = {polarity: self._opinions[finding.opinion.text.lower(), polarity] for polarity in POLARITIES}
        return 2 * counts[finding.polarity] > sum(counts.values())

    def knows(self, word: str) -> bool:
        parts = re.findall(r"[^\W\d]+", word)
        return word in self._words or all(
            part in self._words or self._is_word(part) or self._is_word(singular(part)) for part in parts
        )

    def odd_pairs(self, example: Example) -> int:
        """Among the words outside the labels. Aspects and opinions are meant to be new."""
        words = split_words(example.text)
        free = [_is_free(example, word) for word in words]
        pairs = zip(pairwise(word.form.lower() for word in words), pairwise(free))
        return sum(pair not in self._pairs for pair, are_free in pairs if all(are_free))


def draft_fault(example: Example, usage: Usage) -> str | None:
    words, content = lower_words(example.text), content_words(example.text)
    if not _WHOLE_SENTENCE.fullmatch(example.text) or re.search(r"  |\.\.|^[^a-z]*$", example.text):
        return "no whole sentence"
    if not FEWEST_WORDS <= len(words) <= MOST_WORDS:
        return "too short or too long"
    if not example.triplets or len(_free_content(example)) > MOST_FREE_WORDS:
        return "strays from its aspects"
    if len(set(content)) < len(content):
        return "repeats a word"
    if not all(map(usage.knows, words)):
        return "unknown word"
    if usage.odd_pairs(example) > 1:
        return "unusual wording"
    if not all(usage.is_usual(finding) for finding in example.findings):
        return "unusual opinion"
    if _contrasts_nothing(example):
        return "contrast of like with like"
    return "opinion word with no label" if _misses_an_opinion(example) else None


def _free_content(example: Example) -> list[str]:
    free = (word.form for word in split_words(example.text) if _is_free(example, word))
    return content_words(" ".join(free))


def _misses_an_opinion(example: Example) -> bool:
    kinds = "adjective", "feeling", "noun", "stance"
    return any(word in opinion_words(kind) for word in _free_content(example) for kind in kinds)


def _is_free(example: Example, word: Word) -> bool:
    return not any(span.start <= word.start < span.end for span in example.spans)


def _contrasts_nothing(example: Example) -> bool:
    """As in "the lid is good, but the box is nice"."""
    turn = re.search(r"\bbut\b", example.text)
    if not turn:
        return False
    before = {f.polarity for f in example.findings if f.opinion.start < turn.start()}
    after = {f.polarity for f in example.findings if f.opinion.start > turn.start()}
    return bool(before) and (before == after or not after)
