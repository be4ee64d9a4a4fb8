"""What gives a sentence's edge probabilities: a network, or its export."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from promptaste.graph.decoding import decode
from promptaste.schemas.triplets import Example, Triplet
from promptaste.text.words import split_words


class Runtime(Protocol):
    def predict(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Each sentence's edge probabilities `[labels, nodes, nodes]`."""


def predict_triplets(runtime: Runtime, examples: Sequence[Example], threshold: float) -> list[Sequence[Triplet]]:
    """For examples of one sentence each, such as the rows of a data set."""
    sentences = [split_words(example.text) for example in examples]
    predictions = runtime.predict([[word.form for word in words] for words in sentences])
    return [decode(e.text, words, p, threshold).triplets for e, words, p in zip(examples, sentences, predictions)]
