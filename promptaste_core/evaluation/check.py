"""The built-in sentences on which the gate compares two models, so that it needs no gold."""

import re
import tomllib
from importlib.resources import files

from promptaste.evaluation.scores import overlap
from promptaste.extraction.extractor import Extractor
from promptaste.schemas.scores import Score
from promptaste.schemas.triplets import Example, Span, Triplet


def check_sentences() -> list[Example]:
    text = (files("promptaste.evaluation") / "check.toml").read_text(encoding="utf-8")
    return [_example(line) for line in tomllib.loads(text)["sentences"].splitlines()]


def score_on_check(extractor: Extractor) -> Score:
    """By overlap, so that a model is not marked down for drawing its spans as its user's labels do."""
    examples = check_sentences()
    return overlap(examples, [result.triplets for result in extractor.extract(e.text for e in examples)])


def _example(line: str) -> Example:
    text, _, labels = line.partition(" |")
    triplets = tuple(
        Triplet(aspect=_span(text, aspect), opinion=_span(text, opinion), polarity="POS" if sign == "+" else "NEG")
        for aspect, sign, opinion in re.findall(r" ([^,]+) ([+-]) ([^,]+)", labels)
    )
    return Example(text=text, triplets=triplets)


def _span(text: str, words: str) -> Span:
    (found,) = re.finditer(rf"\b{re.escape(words)}\b", text)
    return Span.of(text, *found.span())
