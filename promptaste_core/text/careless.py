"""Well-written examples as people type in a hurry, or in a language that is not their own."""

import random
import re
from collections.abc import Iterator, Sequence

from promptaste.batches import filled
from promptaste.schemas.triplets import Example, Span
from promptaste.text.editing import concatenate, respell
from promptaste.text.english import word_list
from promptaste.text.segmenting import WINDOW
from promptaste.text.words import split_words

SHORTEST_RUN = 12
LEFT_OUT = 0.5
"""The chance that a careless writer leaves out a word of the list `omissible`."""
PUNCTUATION = re.compile(r"[.,;:!?()\"](?!\d)")


def carelessly(examples: Sequence[Example], share: float, rng: random.Random) -> Iterator[Example]:
    """Every example once: about `share` of them in runs with their neighbours, and the others as they are."""
    for neighbours in filled(examples, _words, WINDOW):
        if rng.random() >= share:
            yield from neighbours
            continue
        for run in filled(neighbours, _words, rng.randint(SHORTEST_RUN, WINDOW)):
            if sum(map(_words, run)) > WINDOW:
                yield _unpunctuated(_clipped(run.pop(), rng))
            if run:
                parts = [part for example in run for part in (_clipped(example, rng), " ")]
                yield _unpunctuated(concatenate(parts[:-1], run[0].stage))


def _words(example: Example) -> int:
    return len(split_words(example.text))


def _unpunctuated(example: Example) -> Example:
    return _without(example, [Span.of(example.text, *mark.span()) for mark in PUNCTUATION.finditer(example.text)])


def _clipped(example: Example, rng: random.Random) -> Example:
    """Half of the writers leave words out."""
    if rng.random() < 0.5:
        return example
    words = (Span.of(example.text, *word.span()) for word in re.finditer(r"\S+", example.text))
    return _without(example, [w for w in words if w.text.lower() in word_list("omissible") and rng.random() < LEFT_OUT])


def _without(example: Example, parts: Sequence[Span]) -> Example:
    """Spaces take their place, so that offsets hold. What is labelled stays."""
    text = example.text
    for part in parts:
        if not any(map(part.overlaps, example.spans)):
            text = text[: part.start] + " " * len(part.text) + text[part.end :]
    return respell(example, text)
