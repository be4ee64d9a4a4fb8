"""Short ways to write down and compare labelled sentences."""

from promptaste.grammar.filling import KernelFiller
from promptaste.grammar.lexicon import Lexicon
from promptaste.grammar.sets import with_sets
from promptaste.recipes import load_recipe
from promptaste.schemas.lexicon import Aspect, Opinion
from promptaste.schemas.triplets import POLARITIES, Finding, Span

WORDS = {"POS": "shiny", "NEG": "icky", "NEU": "middling"}
DEFAULT = with_sets(load_recipe("default").kernels)


def span(text, part):
    return Span.of(text, text.index(part), text.index(part) + len(part))


def triplet(text, aspect, opinion, polarity, score=1.0):
    return Finding(aspect=span(text, aspect), opinion=span(text, opinion), polarity=polarity, score=score)


def remark(text, opinion, polarity, score=1.0):
    return Finding(opinion=span(text, opinion), polarity=polarity, score=score)


def labels(example):
    return [(t.aspect.text, t.opinion.text, t.polarity) for t in example.triplets]


def remarks(example):
    return [(r.opinion.text, r.polarity) for r in example.remarks]


def filler(settings=DEFAULT, aspects=("lid", "hinges"), seed=0):
    lexicon = Lexicon(
        [Aspect(text=text, polarity=polarity, probability=0.5) for text in aspects for polarity in POLARITIES],
        [
            Opinion(text=word, aspect=aspects[0], polarity=polarity, slot=slot, score=0)
            for polarity, word in WORDS.items()
            for slot in ("predicate", "attribute", "verb")
        ],
    )
    return KernelFiller(settings, lexicon, "box {of} <tricks>", seed)
