"""Annotated sentences with other aspects and opinions: natural contexts, at no cost in language-model time."""

from collections.abc import Iterator, Sequence

from promptaste.kernels import opinion_words
from promptaste.prompting.editing import replace_spans
from promptaste.prompting.kernel_filling import KernelFiller
from promptaste.prompting.lexicon import follows_article
from promptaste.schemas.triplets import Example

REPLACED = 0.6
"""The chance that a span is replaced."""


def substitutions(annotated: Sequence[Example], filler: KernelFiller, count: int) -> Iterator[Example]:
    rng = filler.rng
    labelled = [example for example in annotated if example.triplets]
    for example in rng.choices(labelled, k=count) if labelled else ():
        changes = {}
        for t in example.triplets:
            if follows_article(example, t.aspect) and rng.random() < REPLACED:
                changes[t.aspect] = filler.phrase("a", t.polarity)
            if opinion_words("adjective").get(t.opinion.text.lower()) == t.polarity and rng.random() < REPLACED:
                changes[t.opinion] = filler.phrase("adj", t.polarity)
        yield replace_spans(example, changes).model_copy(update={"stage": "substitution"})
