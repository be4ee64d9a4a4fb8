"""The rows that are fit to be read. Drills and doubtful rows are for training alone."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise

from promptaste.formats.data_set import USERS_STAGES
from promptaste.graph.runtime import Runtime, decode_examples
from promptaste.schemas.lexicon import Aspect
from promptaste.schemas.model import Policy
from promptaste.schemas.triplets import Example, Labelled
from promptaste.selection.fluency import Usage, draft_fault
from promptaste.selection.pairs import Pairs
from promptaste.selection.plain import plain_sentences
from promptaste.text.words import content_words, lower_words
from promptaste.writing import by_endpoint

POLICIES = Policy(threshold=0.15), Policy(threshold=0.65)
"""The network must read a row's labels in it both when it is lax and when it is strict."""
FRESH_SHARE = 0.2
"""Of a row's pairs of words, so many must be in no row before it."""
TRIES_PER_ROW = 3
DRAFTED = "drafting"


class Selector:
    def __init__(
        self, runtime: Runtime, corpus: Sequence[Example], is_word: Callable[[str], bool], drops: Counter[str]
    ) -> None:
        """`is_word` stands for a dictionary."""
        self.runtime, self.corpus, self.is_word, self.drops = runtime, corpus, is_word, drops
        self._seen: set[frozenset[str]] = set()

    def select(self, examples: Sequence[Example], aspects: Sequence[Aspect], rows: int, seed: int) -> list[Example]:
        """Shuffled. Plain kernels bring the generated rows up to `rows`, and the user's own come on top."""
        own, written, drafts, built = _by_origin(examples)
        usage = Usage([*self.corpus, *written], drafts, self.is_word)
        # A sentence that reads badly as a whole can still say well what its aspect is like.
        sure = list(self._confirmed(drafts))
        pairs = Pairs([*written, *sure], self.corpus, aspects)
        sure += self._confirmed([e for e in built if self._passes(_drill_fault(e, pairs, usage))])
        kept = written + list(self._new(self._fresh(e for e in sure if self._passes(draft_fault(e, usage)))))
        missing = max(rows - len(kept), 0)
        kept += islice(self._new(islice(plain_sentences(pairs, seed), missing * TRIES_PER_ROW)), missing)
        kept += (e for e in own if self._passes("labels in doubt" if e.unsure else None))
        return random.Random(seed).sample(kept, len(kept))

    def _confirmed(self, examples: Sequence[Example]) -> Iterator[Example]:
        for example, _, _, readings in decode_examples(self.runtime, examples, POLICIES):
            agreed = all(_labels(reading) == _labels(example) for reading in readings)
            if self._passes(None if agreed else "labels in doubt"):
                yield example.model_copy(update={"unsure": ()})

    def _fresh(self, examples: Iterable[Example]) -> Iterator[Example]:
        """A small writer says the same few things again and again."""
        used: set[tuple[str, str]] = set()
        for example in examples:
            pairs = set(pairwise(lower_words(example.text)))
            if self._passes(None if len(pairs - used) >= FRESH_SHARE * len(pairs) else "says nothing new"):
                used |= pairs
                yield example

    def _new(self, examples: Iterable[Example]) -> Iterator[Example]:
        for example in examples:
            key = frozenset(content_words(example.text))
            if self._passes("near copy" if key in self._seen else None):
                self._seen.add(key)
                yield example

    def _passes(self, fault: str | None) -> bool:
        if fault:
            self.drops[fault] += 1
        return not fault


def _by_origin(examples: Iterable[Example]) -> tuple[list[Example], list[Example], list[Example], list[Example]]:
    """The user's, an endpoint's, the local writer's, and those made by construction."""
    own, written, drafts, built = [], [], [], []
    for example in examples:
        if example.stage in USERS_STAGES:
            own.append(example)
        elif example.stage == by_endpoint.STAGE:
            written.append(example)
        elif example.stage == DRAFTED:
            drafts.append(example)
        else:
            built.append(example)
    return own, written, drafts, built


def _drill_fault(example: Example, pairs: Pairs, usage: Usage) -> str | None:
    fits = example.triplets and not example.remarks and all(pairs.fit(example, t) for t in example.triplets)
    return None if fits and not usage.odd_pairs(example) else "drill"


def _labels(labelled: Labelled) -> set[object]:
    return {finding.model_copy(update={"score": 1.0}) for finding in labelled.findings}
