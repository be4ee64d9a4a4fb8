"""Changing an example's text while its labels follow."""

import random
import re
from collections.abc import Callable, Mapping, Sequence

from promptaste.schemas.triplets import Example, Finding, Span


def shifted(finding: Finding, offset: int) -> Finding:
    return finding.moved(lambda span: Span(text=span.text, start=span.start + offset, end=span.end + offset))


def concatenate(parts: Sequence[Example | str], stage: str) -> Example:
    text = ""
    findings: list[Finding] = []
    kernels: list[str] = []
    for part in parts:
        if isinstance(part, Example):
            findings += [shifted(finding, len(text)) for finding in part.findings]
            kernels += part.kernels
        text += part if isinstance(part, str) else part.text
    return Example.of(text, findings, stage=stage, kernels=kernels)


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

    findings = (finding.moved(again) for finding in example.findings)
    return example.with_findings(findings, text=text, unsure=map(again, example.unsure))


def capitalise(example: Example) -> Example:
    return respell(example, example.text[:1].upper() + example.text[1:])


def restyle(example: Example, rng: random.Random) -> Example:
    """Upper case, lower case or no punctuation, as people type."""
    text = example.text
    bare = re.sub(r"[.,;:!](?!\d)", " ", text)
    return respell(example, rng.choice([text.upper(), text.lower(), bare, bare, bare.lower()]))
