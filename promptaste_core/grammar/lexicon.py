"""Drawing a domain's aspects and opinions."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

from promptaste.schemas.lexicon import Aspect, Opinion
from promptaste.schemas.triplets import POLARITIES, Example, Polarity, Span
from promptaste.text.english import is_grammatical, singular

FOUND_SHARE = 0.6
"""How many aspects come from labelled text, where there is any: it has the long and the rare ones."""


def aspect_texts(aspects: Iterable[Aspect]) -> tuple[str, ...]:
    """Each once, the likeliest first."""
    return tuple(dict.fromkeys(aspect.text for aspect in aspects if not aspect.whole))


def whole_names(aspects: Iterable[Aspect]) -> list[str]:
    return [aspect.text for aspect in aspects if aspect.whole]


def follows_article(example: Example, aspect: Span) -> bool:
    """Tells the aspects that are surely nouns from those that may be verbs."""
    return not {"the", "a", "an", "their", "its"}.isdisjoint(example.text[: aspect.start].lower().split()[-2:])


def general_lexicon(written: Iterable[Example], domains: Iterable[str]) -> "Lexicon":
    """The aspects of the written corpus. With no prompted opinions, kernels draw on the word lists."""
    return Lexicon([Aspect(text=name, polarity="NEU", probability=0, whole=True) for name in domains], (), written)


class Lexicon:
    def __init__(
        self, aspects: Sequence[Aspect], opinions: Sequence[Opinion], labelled: Iterable[Example] = ()
    ) -> None:
        found = Counter(
            t.aspect.text.lower() for row in labelled for t in row.triplets if follows_article(row, t.aspect)
        )
        self.names = whole_names(aspects)
        found = Counter({text: n for text, n in found.items() if singular(text.split()[-1]) not in self.names})
        # Square roots keep the two or three likeliest aspects from filling the data set.
        total = sum(map(math.sqrt, found.values()))
        found_weights = [FOUND_SHARE * math.sqrt(count) / total for count in found.values()]
        self._aspects = {}
        for polarity in POLARITIES:
            prompted = {a.text: math.sqrt(a.probability) for a in aspects if a.polarity == polarity and not a.whole}
            mass = sum(prompted.values())
            weights = [(1 - FOUND_SHARE) * weight / mass for weight in prompted.values()] + found_weights
            self._aspects[polarity] = ([*prompted, *found], list(accumulate(weights)))
        words = {word for text in (*aspect_texts(aspects), *found) for word in text.split() if word.isalpha()}
        self._words = sorted(word for word in words if not is_grammatical(word)) or ["part"]
        self._opinions: dict[tuple[str, Polarity], dict[str, list[Opinion]]] = defaultdict(lambda: defaultdict(list))
        for opinion in opinions:
            self._opinions[opinion.slot, opinion.polarity][opinion.aspect].append(opinion)
        self.slots = frozenset(slot for slot, _ in self._opinions)

    def aspect(self, rng: random.Random, polarity: Polarity) -> str:
        texts, cumulative = self._aspects[polarity]
        return rng.choices(texts, cum_weights=cumulative)[0]

    def word(self, rng: random.Random) -> str:
        """Any word of any aspect, for making longer names."""
        return rng.choice(self._words)

    def coinage(self, rng: random.Random) -> str:
        """A word that does not exist. It stands in for the names of brands and products, which no small model lists."""
        first, second = self.word(rng), self.word(rng)
        return first[: rng.randint(2, 4)] + second[1:][: rng.randint(2, 4)] + rng.choice(["", "a", "o", "i", "x"])

    def opinion(self, rng: random.Random, slot: str, aspect: str, polarity: Polarity, temperature: float) -> str:
        """A sample of the contrastive distribution. An aspect without one borrows its last word's, or any."""
        by_aspect = self._opinions[slot, polarity]
        beam = by_aspect.get(aspect) or by_aspect.get(aspect.split()[-1]) or rng.choice(list(by_aspect.values()))
        return rng.choices(beam, [math.exp(opinion.score / temperature) for opinion in beam])[0].text
