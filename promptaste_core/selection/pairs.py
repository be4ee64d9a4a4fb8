"""What writers have said of a domain's aspects, so that no adjective is put with a noun that it does not suit."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from promptaste.grammar.lexicon import Lexicon, aspect_texts, whole_names
from promptaste.schemas.lexicon import Aspect, Opinion
from promptaste.schemas.triplets import POLARITIES, Example, Finding, Polarity
from promptaste.text.english import is_grammatical, is_plural, opinion_words, singular, word_list

Qualities = dict[tuple[str, Polarity], Counter[str]]
ANY_ASPECT: dict[Polarity, str] = {"POS": "good", "NEG": "poor"}
"""The quality of an aspect of which nothing else has been said."""
FEWEST_ASPECTS = 8
MOST_MENTIONS = 12
"""An aspect gains no weight from more, so that a few do not fill the data set."""
ENOUGH_QUALITIES = 2
STATES = frozenset({"dead", "broken", "missing", "closed", "empty", "right", "wrong", "free", "down"})
"""They take no degree, and tell what happened once more than what a thing is like."""
_COPULA = re.compile(r" (?:is|are|was|were)(?: (?:\w+ly|very|so|quite|pretty|a bit))?(?: [\w-]+(?:,| and))? ")


class Pairs:
    """The aspects that come up again and again in the domain's text, and their qualities there and in the corpus."""

    def __init__(self, examples: Sequence[Example], corpus: Sequence[Example], prompted: Sequence[Aspect]) -> None:
        mentions = Counter(t.aspect.text for e in examples for t in e.triplets if _is_subject(e, t))
        vague = {*whole_names(prompted), *word_list("non_aspects"), *word_list("premises")}
        named = aspect_texts(prompted)
        self.aspects = {
            text: count
            for text, count in mentions.items()
            if count >= (3 if text in named else 4)
            and singular(text.split()[-1]) not in vague
            and _is_usual(text, mentions)
        }
        if len(self.aspects) < FEWEST_ASPECTS:
            self.aspects = dict.fromkeys(named[:FEWEST_ASPECTS], 1) | self.aspects
        self._qualities = _qualities(examples, corpus)

    def said(self, aspect: str, polarity: Polarity) -> Counter[str]:
        return self._qualities[singular(aspect), polarity]

    def fit(self, example: Example, triplet: Finding) -> bool:
        aspect, opinion = triplet.aspect.text, triplet.opinion.text
        suits = opinion in self.said(aspect, triplet.polarity) or opinion in word_list("verdicts")
        return aspect in self.aspects and suits and _is_subject(example, triplet) and _is_predicate(example, triplet)

    def lexicon(self, described: bool) -> Lexicon:
        """With `described`, an aspect is seldom drawn for a polarity of which few qualities are known."""
        aspects, opinions = [], []
        for aspect, mentions in self.aspects.items():
            for polarity in POLARITIES:
                said = self.said(aspect, polarity)
                weight = min(said.total() if described else mentions, MOST_MENTIONS) / MOST_MENTIONS
                aspects.append(Aspect(text=aspect, polarity=polarity, probability=max(weight, 0.01) ** 1.5))
                opinions += [
                    Opinion(text=text, aspect=aspect, polarity=polarity, slot="quality", score=math.log(count))
                    for text, count in (said or {ANY_ASPECT.get(polarity, "average"): 1}).items()
                ]
        return Lexicon(aspects, opinions)


def _qualities(examples: Sequence[Example], corpus: Sequence[Example]) -> Qualities:
    """Adjectives that say more than good or bad, and that the word lists or the corpus give the same polarity."""
    known = {*opinion_words("adjective").items(), *((t.opinion.text, t.polarity) for t in _predicates(corpus))}
    qualities: Qualities = defaultdict(Counter)
    for t in _predicates([*examples, *corpus]):
        if (t.opinion.text, t.polarity) in known and t.opinion.text not in word_list("verdicts"):
            qualities[singular(t.aspect.text.lower()), t.polarity][t.opinion.text] += 1
    return defaultdict(Counter, {key: _trusted(said) for key, said in qualities.items()})


def _trusted(said: Counter[str]) -> Counter[str]:
    """What is said once may be a slip of the writer's, or be meant of another thing with the same name."""
    repeated = Counter({word: count for word, count in said.items() if count > 1})
    if len(repeated) >= ENOUGH_QUALITIES:
        return repeated
    return Counter({word: count for word, count in said.items() if count > 1 or word in opinion_words("adjective")})


def _predicates(examples: Iterable[Example]) -> Iterator[Finding]:
    return (t for example in examples for t in example.triplets if _is_predicate(example, t))


def _is_usual(aspect: str, mentions: Counter[str]) -> bool:
    """Tells "foods" from "food", and "food served" from a name."""
    in_either_number = sum(count for text, count in mentions.items() if singular(text) == singular(aspect))
    return 4 * mentions[aspect] > in_either_number and not re.search(r" \w+ed$", aspect)


def _is_subject(example: Example, triplet: Finding) -> bool:
    """As in "the lid is", which shows that the aspect is a whole noun phrase, and that its number can be told."""
    aspect = triplet.aspect
    before, after = example.text[: aspect.start].lower(), example.text[aspect.end :]
    return bool(
        re.search(r"\b(?:the|our|their|its) $", before)
        and re.match(r" (?:are|were)\b" if is_plural(aspect.text) else r" (?:is|was)\b", after)
        and aspect.text.islower()
        and not any(map(is_grammatical, aspect.text.split()))
    )


def _is_predicate(example: Example, triplet: Finding) -> bool:
    """One adjective in its plain form, as in "the lid is (flat and) tight."."""
    word, text = triplet.opinion.text, example.text
    if " " in word or is_grammatical(word) or word in STATES or word.endswith(("er", "est")):
        return False
    between, after = text[triplet.aspect.end : triplet.opinion.start], text[triplet.opinion.end :]
    return bool(_COPULA.fullmatch(between) and re.match(r"[.,!;]| (?:and|but)\b", after))
