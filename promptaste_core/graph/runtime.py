"""What gives a sentence's edge probabilities: a network, or its export."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from promptaste.batches import of_size
from promptaste.graph.decoding import Batch
from promptaste.graph.policy import find
from promptaste.schemas.graph import ANCHORS
from promptaste.schemas.model import Policy
from promptaste.schemas.triplets import Example, Finding, Labelled
from promptaste.text.words import Word, split_words

EXAMPLES_AT_ONCE = 2048


class Runtime(Protocol):
    """It works while its caller gets on with the batches before and after."""

    @property
    def characters_at_once(self) -> int:
        """The text in a batch that keeps it busy."""

    def start(self, sentences: Sequence[Sequence[str]]) -> Iterator[np.ndarray]:
        """Each sentence's edge probabilities `[labels, nodes, nodes]`. It is taking them that waits for them."""


def unpadded(
    sentences: Sequence[Sequence[str]], batches: Iterable[tuple[Sequence[int], np.ndarray]]
) -> Iterator[np.ndarray]:
    """Each sentence's own probabilities, from batches of sentences' indices and their padded probabilities."""
    found = {i: padded for indices, batch in batches for i, padded in zip(indices, batch)}
    for i, sentence in enumerate(sentences):
        nodes = ANCHORS + len(sentence)
        yield found[i][:, :nodes, :nodes]


def decode_examples(
    runtime: Runtime, examples: Sequence[Example], policies: Sequence[Policy]
) -> Iterator[tuple[Example, list[Word], np.ndarray, list[Labelled]]]:
    """Examples of one sentence each, with their words, edge probabilities, and what is found under each policy."""
    for chunk in of_size(examples, EXAMPLES_AT_ONCE):
        sentences = [split_words(example.text) for example in chunk]
        batch = Batch.of_sentences([example.text for example in chunk], sentences)
        probabilities = list(runtime.start(batch.windows.forms(batch.words)))
        readings = [map(Labelled.of, batch.texts, find(batch, probabilities, policy)) for policy in policies]
        yield from zip(chunk, sentences, probabilities, map(list, zip(*readings)))


def predict_triplets(runtime: Runtime, examples: Sequence[Example], policy: Policy) -> list[Sequence[Finding]]:
    return [found.triplets for *_, (found,) in decode_examples(runtime, examples, [policy])]
