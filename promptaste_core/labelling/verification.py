"""Checks on what the masked language model wrote: prompted opinions, and filled contexts."""

from collections import Counter
from collections.abc import Sequence

from spacy.tokens import Doc

from promptaste.labelling.judge import SURE, Judge
from promptaste.labelling.proposals import NOUNS, propose
from promptaste.schemas.lexicon import Opinion
from promptaste.schemas.triplets import Example
from promptaste.text import syntax
from promptaste.text.english import opinion_words, word_list
from promptaste.text.words import Word, split_words, word_range

_DENIALS = frozenset({"not", "n't", "no", "none", "never", "nothing", "neither", "nor", "without", "if", "unless"})


def verify_opinions(judge: Judge, opinions: Sequence[Opinion], drops: Counter[str]) -> list[Opinion]:
    """Contrast makes a wrong word unlikely, not impossible. Keep the opinions that a second reading confirms."""
    listed = opinion_words("stance") | opinion_words("adjective")
    first_aspect = {opinion.text: opinion.aspect for opinion in reversed(opinions) if opinion.text not in listed}
    judged = judge.judge([(aspect, word) for word, aspect in first_aspect.items()])
    vague = word_list("more") | word_list("less") | word_list("pointing") | word_list("descriptive")

    def fault(opinion: Opinion) -> str | None:
        if opinion.text in listed:
            return None if listed[opinion.text] == opinion.polarity else "other polarity"
        judgement = judged[first_aspect[opinion.text], opinion.text]
        if opinion.text in vague or judgement.opinion < SURE:
            return "no opinion"
        chances = {"POS": judgement.praise, "NEG": 1 - judgement.praise, "NEU": 0}
        return None if chances[opinion.polarity] >= SURE else "other polarity"

    faults = [fault(opinion) for opinion in opinions]
    confirmed = {(opinion.slot, opinion.polarity) for opinion, found in zip(opinions, faults) if not found}
    # A kernel must find some word for every slot and polarity.
    faults = [found if (o.slot, o.polarity) in confirmed else None for o, found in zip(opinions, faults)]
    drops.update(filter(None, faults))
    return [opinion for opinion, found in zip(opinions, faults) if not found]


def verify_contexts(examples: Sequence[Example], pipeline: str, drops: Counter[str]) -> list[Example]:
    sentences = [split_words(example.text) for example in examples]
    faults = [_context_fault(*row) for row in zip(examples, sentences, syntax.parse(pipeline, sentences))]
    drops.update(filter(None, faults))
    return [example for example, fault in zip(examples, faults) if not fault]


def _context_fault(example: Example, words: Sequence[Word], doc: Doc) -> str | None:
    aspects = [word_range(words, triplet.aspect) for triplet in example.triplets]
    labelled = {i for t in example.triplets for span in (t.aspect, t.opinion) for i in word_range(words, span)}
    others = [token for token in doc if token.i not in labelled]
    if any(token.lower_ in _DENIALS for token in others):
        return "negated by its context"
    if any(token.pos_ in NOUNS and token.i + 1 == aspect.start for token in others for aspect in aspects):
        return "aspect extended by its context"
    if any(propose(token) and token.lower_ not in word_list("pointing") for token in others):
        return "unlabelled opinion in its context"
    return None
