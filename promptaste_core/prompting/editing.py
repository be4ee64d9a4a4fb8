"""Changing an example's text while its labels follow."""

import random
import re
from collections.abc import Sequence

from promptaste.schemas.triplets import Example, Span, Triplet


def concatenate(parts: Sequence[Example | str], stage: str) -> Example:
    text = ""
    triplets: list[Triplet] = []
    kernels: list[str] = []
    for part in parts:
        if isinstance(part, Example):
            triplets += [triplet.shifted(len(text)) for triplet in part.triplets]
            kernels += part.kernels
        text += part if isinstance(part, str) else part.text
    return Example(text=text, triplets=tuple(triplets), stage=stage, kernels=tuple(kernels))


def respell(example: Example, text: str) -> Example:
    """The same labels on a text of the same length; otherwise the example as it is."""
    if len(text) != len(example.text):  # A change of case can change the length, as from ß to SS.
        return example

    def again(span: Span) -> Span:
        return Span.of(text, span.start, span.end)

    triplets = [t.model_copy(update={"aspect": again(t.aspect), "opinion": again(t.opinion)}) for t in example.triplets]
    return example.model_copy(update={"text": text, "triplets": tuple(triplets)})


def capitalise(example: Example) -> Example:
    return respell(example, example.text[:1].upper() + example.text[1:])


def restyle(example: Example, rng: random.Random) -> Example:
    """Upper case, lower case or no punctuation, as people type."""
    text = example.text
    bare = re.sub(r"[.,;:!](?!\d)", " ", text)
    return respell(example, rng.choice([text.upper(), text.lower(), bare, bare, bare.lower()]))
