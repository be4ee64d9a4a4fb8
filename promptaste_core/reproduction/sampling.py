"""The words that the paper's six kernels draw from a lexicon, counted for its figures 6 and 7."""

from collections import Counter
from collections.abc import Iterator

from promptaste.grammar.filling import KernelFiller
from promptaste.grammar.lexicon import Lexicon
from promptaste.grammar.sets import with_sets
from promptaste.schemas.recipe import KernelSettings
from promptaste.schemas.triplets import Example, Polarity
from promptaste.text.english import opinion_words

ASPECT_SAMPLES, OPINION_SAMPLES = 20_000, 10_000
TOP = 10
SAMPLED_POLARITIES: tuple[Polarity, ...] = ("POS", "NEG")


def sample_aspects(lexicon: Lexicon, settings: KernelSettings, seed: int) -> Counter[str]:
    return Counter(e.triplets[0].aspect.text for e in _kernels(lexicon, settings, seed, ASPECT_SAMPLES, None))


def sample_opinions(lexicon: Lexicon, settings: KernelSettings, seed: int) -> dict[Polarity, Counter[str]]:
    return {
        polarity: Counter(
            e.triplets[0].opinion.text for e in _kernels(lexicon, settings, seed, OPINION_SAMPLES, polarity)
        )
        for polarity in SAMPLED_POLARITIES
    }


def is_misplaced(word: str, polarity: Polarity) -> bool:
    """The built-in word lists give it another polarity. A word that they lack gets the benefit of the doubt."""
    listed = opinion_words("adjective").get(word) or opinion_words("stance").get(word)
    return listed not in (None, polarity)


def _kernels(
    lexicon: Lexicon, settings: KernelSettings, seed: int, count: int, polarity: Polarity | None
) -> Iterator[Example]:
    # The other kernels also draw from word lists, which would hide what prompting does.
    grammar = with_sets(settings.model_copy(update={"sets": ("paper",), "kernels": (), "phrases": {}}))
    filler = KernelFiller(grammar, lexicon, "", seed)
    return (filler.fill("{kernel}", "", polarity) for _ in range(count))
