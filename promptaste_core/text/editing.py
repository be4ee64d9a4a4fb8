"""Changing an example's text while its labels follow."""

import random
import re
from collections.abc import Callable, Mapping, Sequence

from promptaste.schemas.triplets import Example, Remark, Span, Triplet


def concatenate(parts: Sequence[Example | str], stage: str) -> Example:
    text = ""
    triplets: list[Triplet] = []
    remarks: list[Remark] = []
    kernels: list[str] = []
    for part in parts:
        if isinstance(part, Example):
            triplets += [triplet.shifted(len(text)) for triplet in part.triplets]
            remarks += [remark.shifted(len(text)) for remark in part.remarks]
            kernels += part.kernels
        text += part if isinstance(part, str) else part.text
    return Example(text=text, triplets=tuple(triplets), remarks=tuple(remarks), stage=stage, kernels=tuple(kernels))


def replace_spans(example: Example, texts: Mapping[Span, str]) -> Example:
    """Each replaced span lies apart from the others, and within any labelled span that it touches."""
    texts = {old: new[:1].upper() + new[1:] if old.text[:1].isupper() else new for old, new in texts.items()}
    text = example.text
    for old in sorted(texts, key=lambda span: -span.start):
        text = text[: old.start] + texts[old] + text[old.end :]

    def moved(offset: int) -> int:
        return offset + sum(len(new) - len(old.text) for old, new in texts.items() if old.end <= offset)

    return _with_text(example, text, moved)


def respell(example: Example, text: str) -> Example:
    """The same labels on a text of the same length; otherwise the example as it is."""
    if len(text) != len(example.text):  # A change of case can change the length, as from ß to SS.
        return example
    return _with_text(example, text, lambda offset: offset)


def _with_text(example: Example, text: str, moved: Callable[[int], int]) -> Example:
    def again(span: Span) -> Span:
        return Span.of(text, moved(span.start), moved(span.end))

    triplets = [t.model_copy(update={"aspect": again(t.aspect), "opinion": again(t.opinion)}) for t in example.triplets]
    remarks = tuple(r.model_copy(update={"opinion": again(r.opinion)}) for r in example.remarks)
    unsure = tuple(map(again, example.unsure))
    return example.model_copy(update={"text": text, "triplets": tuple(triplets), "remarks": remarks, "unsure": unsure})


def capitalise(example: Example) -> Example:
    return respell(example, example.text[:1].upper() + example.text[1:])


def restyle(example: Example, rng: random.Random) -> Example:
    """Upper case, lower case or no punctuation, as people type."""
    text = example.text
    bare = re.sub(r"[.,;:!](?!\d)", " ", text)
    return respell(example, rng.choice([text.upper(), text.lower(), bare, bare, bare.lower()]))
