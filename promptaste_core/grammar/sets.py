"""The built-in sets of kernels and phrases. All are plain English and belong to no domain."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from promptaste.schemas.recipe import Grammar, KernelSettings, Phrase
from promptaste.text.english import word_lists

_FILES = {"paper": ("paper",), "extended": ("extended", "phrases", "opinion_free")}


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def with_sets(settings: KernelSettings) -> KernelSettings:
    """The settings with their sets written out, before their own kernels. Word lists are phrases too."""
    lists = word_lists()
    phrases: dict[str, Phrase] = {name: tuple(words.split()) for name, words in lists.items() if type(words) is str}
    for kind, by_polarity in lists["opinions"].items():
        phrases[kind] = {polarity: tuple(words.split()) for polarity, words in by_polarity.items()}
    parts = [*(Grammar.model_validate(_read(file)) for name in settings.sets for file in _FILES[name]), settings]
    for part in parts:
        phrases |= part.phrases
    kernels = tuple(kernel for part in parts for kernel in part.kernels)
    return settings.model_copy(update={"sets": (), "kernels": kernels, "phrases": phrases})


def general_kernels(sentences: int) -> KernelSettings:
    """The general network's. A recipe's own kernels play no part, so that changing them does not train it again."""
    settings = KernelSettings(
        sets=("paper", "extended"),
        sentences=sentences,
        opinion_free=sentences // 12,
        polarity_weights={"POS": 0.52, "NEG": 0.44, "NEU": 0.04},
        restyle=0.1,
    )
    return with_sets(settings)
