"""The rows that are fit to be read. Drills and doubtful rows are for training alone."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from promptaste.formats.data_set import USERS_STAGES
from promptaste.graph.decoding import decode
from promptaste.graph.inputs import Vocabulary
from promptaste.graph.runtime import Runtime, read_examples
from promptaste.schemas.lexicon import Aspect
from promptaste.schemas.triplets import Example, Labelled
from promptaste.selection.fluency import Usage, draft_fault, form_fault
from promptaste.selection.plain import Pairs, is_padded, plain_sentences
from promptaste.text.english import opinion_words
from promptaste.text.words import content_words, split_words
from promptaste.writing import by_endpoint
from promptaste.writing.written import written_examples

DRAFT_THRESHOLDS = (0.15, 0.65)
"""The network gave a draft its labels, so it must find the same when it is lax and when it is strict."""
KERNEL_THRESHOLDS = (0.4,)
"""A kernel has labels by construction, so the network is a second reader."""
TRIES_PER_ROW = 6
DRAFTED = "drafting"


def usage_of(examples: Iterable[Example], vocabulary: Vocabulary) -> Usage:
    """A word that the encoder takes as one token is a real one."""
    _, written, drafts, _ = _by_origin(examples)
    return Usage([*written_examples(), *written], drafts, vocabulary.is_one_token)


class Selector:
    def __init__(self, runtime: Runtime, usage: Usage, drops: Counter[str]) -> None:
        self.runtime, self.usage, self.drops = runtime, usage, drops
        self._seen: set[frozenset[str]] = set()

    def select(
        self, examples: Sequence[Example], domain: str, aspects: Sequence[Aspect], rows: int, seed: int
    ) -> list[Example]:
        """Shuffled. Plain kernels bring the generated rows up to `rows`, and the user's own come on top."""
        own, written, drafts, built = _by_origin(examples)
        # A sentence that reads badly as a whole can still say well what its aspect is like.
        sure = list(self._confirmed(drafts, DRAFT_THRESHOLDS))
        pairs = Pairs([*written, *sure], aspects)
        kept = written + list(self._new(e for e in sure if self._passes(self._draft_fault(e))))
        built = list(self._new(e for e in built if self._passes(self._kernel_fault(e, pairs))))
        kept += self._confirmed(built, KERNEL_THRESHOLDS)
        kept += self._plain(plain_sentences(pairs, domain, seed), rows - len(kept))
        kept += (e for e in own if self._passes("labels in doubt" if e.unsure else None))
        return random.Random(seed).sample(kept, len(kept))

    def _plain(self, sentences: Iterator[Example], count: int) -> list[Example]:
        tried = islice(sentences, max(count, 0) * TRIES_PER_ROW)
        candidates = self._new(example for example in tried if self._passes(_plain_fault(example)))
        kept: list[Example] = []
        while batch := list(islice(candidates, max(count - len(kept), 0))):
            kept += self._confirmed(batch, KERNEL_THRESHOLDS)
        return kept

    def _draft_fault(self, example: Example) -> str | None:
        return form_fault(example) or draft_fault(example, self.usage) or _missed_opinion(example)

    def _kernel_fault(self, example: Example, pairs: Pairs) -> str | None:
        if not example.triplets or example.remarks or not all(map(pairs.fit, example.triplets)):
            return "drill"
        return self._draft_fault(example) or ("unusual wording" if self.usage.odd_pairs(example) else None)

    def _confirmed(self, examples: Sequence[Example], thresholds: Sequence[float]) -> Iterator[Example]:
        for example, words, probabilities in read_examples(self.runtime, examples):
            readings = (decode(example.text, words, probabilities, threshold) for threshold in thresholds)
            agreed = all(_labels(reading) == _labels(example) for reading in readings)
            if self._passes(None if agreed else "labels in doubt"):
                yield example.model_copy(update={"unsure": ()})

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


def _plain_fault(example: Example) -> str | None:
    return "says one thing twice" if is_padded(example) else form_fault(example)


def _labels(labelled: Labelled) -> set[object]:
    return {finding.model_copy(update={"score": 1.0}) for finding in labelled.findings}


def _missed_opinion(example: Example) -> str | None:
    for word in split_words(example.text):
        labelled = any(span.start <= word.start < span.end for span in example.spans)
        if not labelled and any(word.form.lower() in opinion_words(kind) for kind in ("adjective", "feeling", "noun")):
            return "opinion word with no label"
    return None
