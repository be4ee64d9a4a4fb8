"""Kernel sentences that pair an aspect only with what a writer has said of it."""

import math
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, product
from pathlib import Path

from promptaste.grammar.filling import KernelFiller
from promptaste.grammar.lexicon import Lexicon, aspect_texts, whole_names
from promptaste.schemas.lexicon import Aspect, Opinion
from promptaste.schemas.recipe import KernelSettings
from promptaste.schemas.triplets import POLARITIES, Example, Polarity, Triplet
from promptaste.text.editing import capitalise
from promptaste.text.english import is_grammatical, opinion_words, singular, word_list

STAGE = "plain-kernels"
PLAIN_GRAMMAR = Path(__file__).with_name("plain.toml")
POLARITY_WEIGHTS: dict[Polarity, float] = {"POS": 0.48, "NEG": 0.48, "NEU": 0.04}
ANY_ASPECT: dict[Polarity, tuple[str, ...]] = {"POS": ("good", "impressive"), "NEG": ("disappointing", "poor")}
"""Qualities for an aspect of which little else has been said."""
FEWEST_ASPECTS = 8
MOST_MENTIONS = 30
"""An aspect gains no weight from more, so that a few do not fill the data set."""
_COPULA = r"\b(?:is|are|was|were)"
_DEGREE = r"(?: (?:\w+ly|very|so|quite|pretty|a bit|a little))? $"


class Pairs:
    """The domain's aspects that come up again and again in labelled text, and the qualities that it gives each."""

    def __init__(self, examples: Iterable[Example], prompted: Sequence[Aspect]) -> None:
        self.qualities: dict[tuple[str, Polarity], Counter[str]] = defaultdict(Counter)
        mentions: Counter[str] = Counter()
        for example in examples:
            mentions.update({t.aspect.text.lower() for t in example.triplets if _is_subject(example, t)})
            for triplet in example.triplets:
                if _is_subject(example, triplet) and _is_quality(example, triplet):
                    self.qualities[triplet.aspect.text.lower(), triplet.polarity][triplet.opinion.text.lower()] += 1
        self._drop_doubtful()
        vague = {*whole_names(prompted), *word_list("non_aspects"), *word_list("premises")}
        named = set(aspect_texts(prompted))
        self.aspects = {
            text: count
            for text, count in mentions.items()
            if count >= (2 if text in named else 3) and singular(text.split()[-1]) not in vague
        }
        if len(self.aspects) < FEWEST_ASPECTS:
            self.aspects = dict.fromkeys(aspect_texts(prompted)[:FEWEST_ASPECTS], 1) | self.aspects

    def _drop_doubtful(self) -> None:
        """Only the network vouches for a word that is not listed, so it must have read it twice, and one way."""
        readings: dict[str, Counter[Polarity]] = defaultdict(Counter)
        for (_, polarity), said in self.qualities.items():
            for word, count in said.items():
                readings[word][polarity] += count
        for word, polarities in readings.items():
            if word not in opinion_words("adjective") and (polarities.total() < 2 or len(polarities) > 1):
                for said in self.qualities.values():
                    said.pop(word, None)

    def fit(self, triplet: Triplet) -> bool:
        aspect, opinion = triplet.aspect.text.lower(), triplet.opinion.text.lower()
        said = self.qualities.get((aspect, triplet.polarity), ())
        return aspect in self.aspects and (opinion in said or opinion in word_list("verdicts"))

    def lexicon(self) -> Lexicon:
        aspects, opinions = [], []
        for aspect, mentions in self.aspects.items():
            for polarity in POLARITIES:
                said = self.qualities.get((aspect, polarity), Counter())
                share = min(mentions, MOST_MENTIONS) / MOST_MENTIONS
                aspects.append(Aspect(text=aspect, polarity=polarity, probability=share))
                counts = dict.fromkeys(ANY_ASPECT.get(polarity, ()), 0.1) | said
                opinions += [
                    Opinion(text=text, aspect=aspect, polarity=polarity, slot="quality", score=math.log(count))
                    for text, count in counts.items()
                ]
        return Lexicon(aspects, opinions)


def _is_subject(example: Example, triplet: Triplet) -> bool:
    """As in "the lid is", which shows that the aspect is a whole noun phrase, and that its number can be told."""
    aspect = triplet.aspect
    before, after = example.text[: aspect.start].lower(), example.text[aspect.end :]
    return bool(
        re.search(r"\b(?:the|our|my|their|its) $", before)
        and re.match(r" (?:are|were)\b" if singular(aspect.text) != aspect.text else r" (?:is|was)\b", after)
        and aspect.text.islower()
        and not any(map(is_grammatical, aspect.text.split()))
    )


def _is_quality(example: Example, triplet: Triplet) -> bool:
    """One word that says more than good or bad, and stands by itself after a copula or in a list of adjectives."""
    word = triplet.opinion.text
    before, after = example.text[: triplet.opinion.start], example.text[triplet.opinion.end :]
    if " " in word or word in word_list("verdicts") or not re.match(r"[.,!;]| (?:and|but)\b", after):
        return False
    if opinion_words("adjective").get(word) == triplet.polarity:
        return not word.endswith(("er", "est"))
    return bool(re.search(_COPULA + _DEGREE, before))


def is_padded(example: Example) -> bool:
    """A bare verdict beside another opinion on the same aspect, as in "shiny and good"."""
    aspects = Counter(triplet.aspect for triplet in example.triplets)
    return any(aspects[t.aspect] > 1 and t.opinion.text in word_list("verdicts") for t in example.triplets)


def plain_sentences(pairs: Pairs, domain: str, seed: int) -> Iterator[Example]:
    """Without end, and with repeats."""
    written, lexicon = tomllib.loads(PLAIN_GRAMMAR.read_text(encoding="utf-8")), pairs.lexicon()
    grammars = [
        KernelSettings(
            sets=(),
            sentences=0,
            polarity_weights=POLARITY_WEIGHTS,
            kernels=written["kernels"],
            phrases=written["phrases"] | person | tense,
        )
        for person, tense in product(written["persons"], written["tenses"])
    ]
    for filler in cycle([KernelFiller(each, lexicon, domain, seed + i) for i, each in enumerate(grammars)]):
        polarity = filler.rng.choices(POLARITIES, list(POLARITY_WEIGHTS.values()))[0]
        yield capitalise(filler.fill("{middling}" if polarity == "NEU" else "{sentence}", STAGE, polarity))
