"""The words and patterns of answers.toml: how people answer a question."""

import re
import tomllib
from pathlib import Path

from promptaste.text.english import opinion_words, word_list
from promptaste.text.words import joined, split_words

LONGEST_NON_ANSWER = 80
_DATA = tomllib.loads(Path(__file__).with_name("answers.toml").read_text(encoding="utf-8"))
_HEDGES = rf"(?:\ ?\b(?:{_DATA['patterns']['hedge']})\b\ ?)*"
PATTERNS = {name: re.compile(f"(?xi){text.replace('HEDGES', _HEDGES)}") for name, text in _DATA["patterns"].items()}
WORDS = {name: frozenset(words.split()) for name, words in _DATA["words"].items()}
WISH_POINTS: dict[str, int] = _DATA["wish"]


def is_wholly(pattern: str, text: str) -> bool:
    """Whatever its punctuation, and however its apostrophes are spelled."""
    if len(text) > LONGEST_NON_ANSWER:
        return False
    return bool(PATTERNS[pattern].fullmatch(joined(word for word in split_words(text) if word.form[-1].isalnum())))


def is_comparative(word: str) -> bool:
    if not word.endswith("er") or word in WORDS["comparatives"]:
        return word in WORDS["comparatives"]
    stems = {word[:-1], word[:-2], word[:-3], word[:-3] + "y"}  # Of nicer, cleaner, bigger and friendlier.
    known = opinion_words("adjective"), word_list("more"), word_list("less"), WORDS["gradable"]
    return any(stem in adjectives for stem in stems for adjectives in known)
