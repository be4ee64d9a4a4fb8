"""The words and patterns of answers.toml: how people answer a question."""

import re
import tomllib
from pathlib import Path

from promptaste.text.english import opinion_words, word_list

LONGEST_NON_ANSWER = 80
_DATA = tomllib.loads(Path(__file__).with_name("answers.toml").read_text(encoding="utf-8"))
_HEDGES = r"(?:^(?:(?:{0})\ )+|(?:\ (?:{0}))*)".format(_DATA["patterns"]["hedge"])
_WORD, _NEGATED = re.compile(r"[^\W_]+"), re.compile(r"(?i)\b(ca|could|do|did)n ?t\b")
PATTERNS = {name: re.compile(f"(?xi){text.replace('HEDGES', _HEDGES)}") for name, text in _DATA["patterns"].items()}
WORDS = {name: frozenset(words.split()) for name, words in _DATA["words"].items()}
WISH_POINTS: dict[str, int] = _DATA["wish"]


def is_wholly(pattern: str, text: str) -> bool:
    """Whatever its punctuation, and however its apostrophes are spelled."""
    if len(text) > LONGEST_NON_ANSWER:
        return False
    return bool(PATTERNS[pattern].fullmatch(_NEGATED.sub(r"\1n't", " ".join(_WORD.findall(text)))))


def is_comparative(word: str) -> bool:
    if not word.endswith("er") or word in WORDS["comparatives"]:
        return word in WORDS["comparatives"]
    stems = {word[:-1], word[:-2], word[:-3], word[:-3] + "y"}  # Of nicer, cleaner, bigger and friendlier.
    known = opinion_words("adjective"), word_list("more"), word_list("less"), WORDS["gradable"]
    return any(stem in adjectives for stem in stems for adjectives in known)
