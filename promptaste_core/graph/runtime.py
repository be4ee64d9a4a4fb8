"""What gives a sentence's edge probabilities: a network, or its export."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from promptaste.graph.decoding import decode_sentences
from promptaste.schemas.graph import ANCHORS
from promptaste.schemas.triplets import Example, Labelled, Triplet
from promptaste.text.words import Word, split_words

EXAMPLES_AT_ONCE = 2048


class Runtime(Protocol):
    def predict(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Each sentence's edge probabilities `[labels, nodes, nodes]`."""


class BackgroundRuntime(Protocol):
    """One that works while its caller gets on with the batches before and after."""

    @property
    def characters_at_once(self) -> int:
        """The text in a batch that keeps it busy."""

    def start(self, sentences: Sequence[Sequence[str]]) -> Iterator[np.ndarray]:
        """As `predict`, but it is taking the results that waits for them."""


def unpadded(
    sentences: Sequence[Sequence[str]], batches: Iterable[tuple[Sequence[int], np.ndarray]]
) -> Iterator[np.ndarray]:
    """Each sentence's own probabilities, from batches of sentences' indices and their padded probabilities."""
    found = {i: padded for indices, batch in batches for i, padded in zip(indices, batch)}
    for i, sentence in enumerate(sentences):
        nodes = ANCHORS + len(sentence)
        yield found[i][:, :nodes, :nodes]


def decode_examples(
    runtime: Runtime, examples: Sequence[Example], thresholds: Sequence[float]
) -> Iterator[tuple[Example, list[Word], np.ndarray, tuple[Labelled, ...]]]:
    """Examples of one sentence each, with their words, edge probabilities, and what is found at each threshold."""
    for start in range(0, len(examples), EXAMPLES_AT_ONCE):
        chunk = examples[start : start + EXAMPLES_AT_ONCE]
        texts = [example.text for example in chunk]
        sentences = [split_words(text) for text in texts]
        probabilities = runtime.predict([[word.form for word in words] for words in sentences])
        readings = [decode_sentences(texts, sentences, probabilities, threshold) for threshold in thresholds]
        yield from zip(chunk, sentences, probabilities, zip(*readings))


def predict_triplets(runtime: Runtime, examples: Sequence[Example], threshold: float) -> list[Sequence[Triplet]]:
    return [found.triplets for *_, (found,) in decode_examples(runtime, examples, [threshold])]
