"""A trained network checks what the masked language model wrote: prompted opinions, and filled contexts."""

from collections import Counter
from collections.abc import Sequence

from promptaste.graph.runtime import Runtime
from promptaste.labelling.by_network import label
from promptaste.schemas.lexicon import Opinion
from promptaste.schemas.triplets import Example, Polarity
from promptaste.text.english import is_negator, opinion_words
from promptaste.text.words import split_words

PLAIN_SENTENCE = "The {aspect} was {word}."


def verify_opinions(runtime: Runtime, opinions: Sequence[Opinion], drops: Counter[str]) -> list[Opinion]:
    """Contrast makes a wrong word unlikely, not impossible. Keep the opinions that a second reading confirms."""
    listed = opinion_words("stance") | opinion_words("adjective")
    texts = {o: PLAIN_SENTENCE.format(aspect=o.aspect, word=o.text) for o in opinions if o.text not in listed}
    read = {
        example.text: example
        for example in label(runtime, [Example(text=text) for text in dict.fromkeys(texts.values())])
    }

    def fault(opinion: Opinion) -> str | None:
        found: set[Polarity] = (
            {f.polarity for f in read[texts[opinion]].triplets} if opinion in texts else {listed[opinion.text]}
        )
        if not found:
            return "no opinion"
        return None if found == {opinion.polarity} else "other polarity"

    faults = [fault(opinion) for opinion in opinions]
    confirmed = {(opinion.slot, opinion.polarity) for opinion, found in zip(opinions, faults) if not found}
    # A kernel must find some word for every slot and polarity.
    faults = [found if (o.slot, o.polarity) in confirmed else None for o, found in zip(opinions, faults)]
    drops.update(filter(None, faults))
    return [opinion for opinion, found in zip(opinions, faults) if not found]


def verify_contexts(runtime: Runtime, examples: Sequence[Example], drops: Counter[str]) -> list[Example]:
    faults = [_context_fault(example, read) for example, read in zip(examples, label(runtime, examples))]
    drops.update(filter(None, faults))
    return [example for example, fault in zip(examples, faults) if not fault]


def _context_fault(example: Example, read: Example) -> str | None:
    opinions = [finding.opinion for finding in example.findings]
    context = [w for w in split_words(example.text) if not any(s.start <= w.start < s.end for s in example.spans)]
    if any(is_negator(word.form) for word in context):
        return "negated by its context"
    if any(
        t.aspect.overlaps(r.aspect) and r.aspect.start < t.aspect.start for t in example.triplets for r in read.triplets
    ):
        return "aspect extended by its context"
    if not all(any(map(finding.opinion.overlaps, opinions)) for finding in read.findings):
        return "unlabelled opinion in its context"
    return None
