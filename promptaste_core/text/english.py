"""What the project knows of English: word lists, negators, plurals and articles. None of it belongs to a domain."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from promptaste.schemas.triplets import Polarity

WORDS_FILE = Path(__file__).with_name("words.toml")


@cache
def word_lists() -> dict[str, Any]:
    return tomllib.loads(WORDS_FILE.read_text(encoding="utf-8"))


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(word_lists()[name].split())


@cache
def opinion_words(kind: str) -> dict[str, Polarity]:
    """Words that have the same polarity in any domain, by part of speech and construction."""
    return {word: polarity for polarity, words in word_lists()["opinions"][kind].items() for word in words.split()}


@cache
def opinion_polarities() -> dict[str, Polarity]:
    """The opinion words of every kind."""
    return {word: polarity for kind in word_lists()["opinions"] for word, polarity in opinion_words(kind).items()}


@cache
def opinion_vocabulary() -> frozenset[str]:
    return frozenset(opinion_polarities())


def is_negator(word: str) -> bool:
    return word.lower() in word_list("negators")


def is_grammatical(word: str) -> bool:
    """A pronoun or a function word, which names and judges nothing."""
    return word.lower() in word_list("function_words") or word.lower() in word_list("pronouns")


def is_plural(noun: str) -> bool:
    return len(noun) > 2 and noun.endswith("s") and not noun.endswith(("ss", "us", "is"))


def singular(noun: str) -> str:
    """By spelling alone, so an irregular noun may come out wrong."""
    if not is_plural(noun):
        return noun
    if noun.endswith("ies") and len(noun) > 4:
        return noun[:-3] + "y"
    return noun[:-2] if noun.endswith(("ches", "shes", "sses", "xes")) else noun[:-1]


def article(following: str) -> str:
    return "an" if following.startswith(tuple("aeiou")) else "a"
