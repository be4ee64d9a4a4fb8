"""Kernel sentences that are meant to be read: no invented word, and no adjective that does not suit its aspect."""

import random
import tomllib
from collections.abc import Iterator
from pathlib import Path

from promptaste.grammar.filling import KernelFiller
from promptaste.schemas.recipe import KernelSettings
from promptaste.schemas.triplets import POLARITIES, Example, Polarity
from promptaste.selection.pairs import Pairs
from promptaste.text.editing import capitalise
from promptaste.text.words import content_words

STAGE = "plain-kernels"
PLAIN_KERNELS = Path(__file__).with_name("plain-kernels")
KINDS: dict[str, tuple[Polarity, ...]] = {
    "praise": ("POS",),
    "complaints": ("NEG",),
    "middling": ("NEU",),
    "either": ("POS", "NEG"),
    "narrative": ("NEU",),
}
"""The files of patterns, and the polarities that each suits."""
TRIES = 10


def plain_sentences(pairs: Pairs, seed: int) -> Iterator[Example]:
    """Without end. No pattern comes again until all have had their turn."""
    phrases = tomllib.loads(_read("phrases.toml"))
    grammar = KernelSettings(sets=(), sentences=0, polarity_weights=dict.fromkeys(POLARITIES, 1), phrases=phrases)
    fillers = {described: KernelFiller(grammar, pairs.lexicon(described), "", seed) for described in (False, True)}
    patterns = [(kind, line) for kind in KINDS for line in _read(f"{kind}.txt").splitlines()]
    rng = random.Random(seed)
    while True:
        for kind, pattern in rng.sample(patterns, len(patterns)):
            filler = fillers[any(slot in pattern for slot in ("quality}", "{past}", "{present}"))]
            tries = (filler.fill(pattern, STAGE, rng.choice(KINDS[kind])) for _ in range(TRIES))
            if example := next(filter(_says_nothing_twice, tries), None):
                yield capitalise(example).model_copy(update={"kernels": (kind,)})


def _read(name: str) -> str:
    return (PLAIN_KERNELS / name).read_text(encoding="utf-8")


def _says_nothing_twice(example: Example) -> bool:
    words = [word for span in set(example.spans) for word in content_words(span.text)]
    return len(set(words)) == len(words)
