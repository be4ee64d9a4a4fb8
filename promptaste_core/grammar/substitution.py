"""Labelled text with other aspects and opinions put in, for training alone.

The sentences are as natural as before. But a context no longer tells the polarity or the aspect, so the parser learns
both from the words themselves, and sees complaints in the same constructions as praise.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from promptaste.grammar.filling import KernelFiller
from promptaste.grammar.lexicon import follows_article
from promptaste.schemas.triplets import OPPOSITE, Example, Polarity, Span
from promptaste.text.editing import replace_spans
from promptaste.text.english import article, opinion_words
from promptaste.text.segmenting import WINDOW
from promptaste.text.words import split_words

STAGE = "substitution"
STAND_INS = {
    "adjective": "{adj}",
    "adverb": "{adverb}",
    "noun": "{noun}",
    "feeling": "{feeling}",
    "stance": "{stance}",
    "event": "{event}",
}
"""For each kind of listed opinion, the pattern of the words that can take its place."""
NEW_ASPECT = "{a}"
ASPECTS_CHANGED = 0.5
TURNED_ROUND = 0.5


def substitute(filler: KernelFiller, examples: Iterable[Example], drops: Counter[str]) -> Iterator[Example]:
    """A variant of each example that has an opinion."""
    for example in examples:
        if not example.findings:
            continue
        variant = _variant(filler, example)
        if variant.text == example.text:
            drops["nothing changed"] += 1
        elif len(split_words(variant.text)) > WINDOW:
            drops["too long"] += 1
        else:
            yield variant


def _variant(filler: KernelFiller, example: Example) -> Example:
    listed = {finding.opinion: _listed_word(example, finding.opinion) for finding in example.findings}
    # All opinions turn round or none does, so that "and" and "but" stay true.
    turned = all(listed.values()) and not example.unsure and filler.rng.random() < TURNED_ROUND
    texts: dict[Span, str] = {}
    for word, pattern, polarity in filter(None, listed.values()):
        texts[word] = filler.fill(pattern, STAGE, OPPOSITE[polarity] if turned else polarity).text
    for aspect in dict.fromkeys(triplet.aspect for triplet in example.triplets):
        # The polarity of a word that is not listed, such as "high", may depend on its aspect.
        free = all(listed[triplet.opinion] for triplet in example.triplets if triplet.aspect == aspect)
        if free and follows_article(example, aspect) and filler.rng.random() < ASPECTS_CHANGED:
            texts[aspect] = filler.fill(NEW_ASPECT, STAGE).text
    texts |= _articles(example.text, texts)
    if any(_cuts(old, span) for old in texts for span in (*example.spans, *texts)):
        return example
    variant = replace_spans(example, texts).model_copy(update={"stage": STAGE})
    if turned:
        return variant.with_findings(f.model_copy(update={"polarity": OPPOSITE[f.polarity]}) for f in variant.findings)
    return variant


def _articles(text: str, texts: dict[Span, str]) -> dict[Span, str]:
    following = {old.start: new for old, new in texts.items()}
    found = (match for match in re.finditer(r"\b([Aa]n?) ", text) if match.end() in following)
    return {Span.of(text, *match.span(1)): article(following[match.end()]) for match in found}


def _cuts(old: Span, span: Span) -> bool:
    return old.overlaps(span) and not span.start <= old.start < old.end <= span.end


def _listed_word(example: Example, opinion: Span) -> tuple[Span, str, Polarity] | None:
    """An opinion's last word, its pattern and its own polarity, if the opinion's polarity follows from that word's."""
    *before, word = opinion.text.lower().split()
    for kind, pattern in STAND_INS.items():
        polarity = opinion_words(kind).get(word)
        if polarity in ("POS", "NEG") and "too" not in before:
            return Span.of(example.text, opinion.end - len(word), opinion.end), pattern, polarity
    return None
