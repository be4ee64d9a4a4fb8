"""The stems of clauses, and which words the written ones know, join, and use for danger."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from promptaste.memo import Memo
from promptaste.ragged import bounds_of, lengths_of
from promptaste.text.english import is_grammatical
from promptaste.writing.phrases import DANGERS, written_phrases

STEM, BAG_LENGTH = 5, 0.5
DANGER_SHARE = 0.4
"""Of a stem's uses, those in serious clauses from which it speaks of danger."""
_EDGE = ""
_WORD = re.compile(r"[^\W\d_]{3,}")
_stems = Memo(lambda words: ("" if is_grammatical(word) else word[:STEM] for word in words))


def stems_of(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, _stems(_WORD.findall(text)))))


class Bags:
    """Texts as sparse rows, with a column for each of some stems. A row is shorter for the stems that have none."""

    def __init__(self, stems: Iterable[str]) -> None:
        self._columns = {stem: column for column, stem in enumerate(stems)}

    def __call__(self, texts: Sequence[str]) -> csr_array:
        return self.of_stems(list(map(stems_of, texts)))

    def of_stems(self, stems: Sequence[Sequence[str]]) -> csr_array:
        columns = [[self._columns[stem] for stem in own if stem in self._columns] for own in stems]
        counts = lengths_of(columns)
        weights = (BAG_LENGTH / np.sqrt(np.maximum(lengths_of(stems), 1))).repeat(counts).astype(np.float32)
        listed = np.array([column for own in columns for column in own], np.int64)
        return csr_array((weights, listed, bounds_of(counts)), (len(stems), len(self._columns)))


@cache
def _words() -> list[str]:
    """All the clauses in a row, with `_EDGE` between them."""
    return [word for domain in written_phrases() for phrase in domain for word in (_EDGE, *phrase.text.split())]


@cache
def _pairs() -> set[tuple[str, str]]:
    return set(pairwise(_words()))


@cache
def written_words() -> Counter[str]:
    return Counter(_words())


def awkwardness(text: str) -> float:
    """From 0 to 1: how surely it joins two words, or starts or ends with one, as no written clause does."""
    uses, unseen = written_words(), set(pairwise([_EDGE, *text.split(), _EDGE])) - _pairs()
    expected = sum(uses[first] * uses[second] for first, second in unseen) / len(_words())
    return expected / (expected + 1)


@cache
def danger_stems() -> set[str]:
    serious = (phrase for domain in written_phrases() for phrase in domain if phrase.kind in DANGERS)
    in_danger, uses = Counter(stem for phrase in serious for stem in stems_of(phrase.text)), Counter[str]()
    for word, count in written_words().items():
        uses[word[:STEM]] += count
    return {stem for stem, count in in_danger.items() if count >= DANGER_SHARE * (uses[stem] + 1)}
