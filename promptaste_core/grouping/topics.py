"""Grouping aspects into topics."""

import tomllib
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from promptaste.text.english import singular
from promptaste.text.words import joined, split_words

SIMILAR = 0.78
"""The cosine from which an aspect joins any topic."""
QUALIFIED, NAMED = 0.7, 0.2
"""The same for a topic that has the name of its first words ("shower head"), and of its last ("night staff")."""
NEAR, FIRM = 0.6, 0.72
"""A near topic wins over a part that is further and not firm: a "fitness room" is the gym, and no room."""
RARE = 0.05
"""A name that ends in a light word is a thing of its own if it has more than this share of that word's mentions."""
COMPARED = 1000
"""Only the most frequent aspects are compared by meaning."""

_ENGLISH = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_LIGHT = frozenset(_ENGLISH["light"].split())
_WHOLE = ""


class _Part(NamedTuple):
    key: str
    least_cosine: float
    most_mentions: float
    """As a share of the part's own."""


def normal_form(text: str) -> str:
    return joined(split_words(unicodedata.normalize("NFC", text))).lower()


def _spelling(name: str) -> str:
    """A key for comparing, not a word to show."""
    return singular(name.replace("-", "").replace(" ", ""))


_SYNONYMS = {_spelling(word): line for line in _ENGLISH["synonyms"] for word in line.split(", ")}


def _key(name: str) -> str:
    return _SYNONYMS.get(_spelling(name), _spelling(name))


def whole_spellings(domains: Iterable[str]) -> frozenset[str]:
    """Names of the reviewed thing itself, as "shoes" and "product" are under the domain "running shoes"."""
    names = [*_ENGLISH["whole"].split(), *(name for domain in domains for name in (domain, domain.split()[-1]))]
    return frozenset(_spelling(name.lower()) for name in names)


def is_whole(aspect: str, whole: Collection[str]) -> bool:
    return _spelling(aspect) in whole


def group_topics(
    counts: Counter[str], fixed: Mapping[str, str], embed: Callable[[Sequence[str]], np.ndarray], whole: Collection[str]
) -> dict[str, str]:
    """Each aspect's topic. From the most frequent down, an aspect joins a topic or founds one. `fixed` ones stay."""
    keys = {aspect: _own_key(aspect, counts, whole) for aspect in [*counts, *fixed]}
    mentions: Counter[str] = Counter()
    names: dict[str, str] = {}
    for aspect in sorted(counts, key=lambda aspect: (-counts[aspect], aspect)):
        mentions[keys[aspect]] += counts[aspect]
        names.setdefault(keys[aspect], aspect)
    ranked = sorted(names, key=lambda key: (-mentions[key], len(names[key].split()), key))
    # The whole is related to all its parts, and is none of them.
    compared = [key for key in ranked if key != _WHOLE][:COMPARED]
    vectors = dict(zip(compared, embed([names[key] for key in compared])))

    topics = {keys[aspect]: topic for aspect, topic in reversed(list(fixed.items()))}
    founders: dict[str, str] = {}
    for key in ranked:
        if key not in topics:
            # A name that is also written as one word, as "mini bar" is, has no parts.
            parts = [] if key in counts or key == _WHOLE else [p for p in _parts(names[key]) if p.key in topics]
            rare = [part for part in parts if mentions[key] <= max(2, part.most_mentions * mentions[part.key])]
            like = _most_like(key, rare, list(founders.values()), vectors)
            topics[key] = topics[like] if like else names[key]
        if key in vectors and topics[key]:
            founders.setdefault(topics[key], key)
    return {aspect: topics[keys[aspect]] for aspect in counts} | dict(fixed)


def _own_key(aspect: str, aspects: Collection[str], whole: Collection[str]) -> str:
    """Under the domain "gym", a "budget gym" is the whole, and "gym staff" is staff."""
    first, _, rest = aspect.partition(" ")
    if is_whole(aspect, whole) or (" of " not in aspect and is_whole(aspect.rpartition(" ")[2], whole)):
        return _WHOLE
    return _key(rest if is_whole(first, whole) and rest in aspects else aspect)


def _parts(aspect: str) -> Iterator[_Part]:
    """The shorter runs of its words, with the likeliest to be its topic first."""
    words = aspect.split()[-6:]
    head = len(words)
    if "of" in words[1:] and singular(words[words.index("of", 1) - 1]) not in _LIGHT:
        head = words.index("of", 1)
    qualifiers = [(end, QUALIFIED, 1.0) for end in range(head - 1, 0, -1)]
    light = head and singular(words[head - 1]) in _LIGHT
    for end, cosine, share in [*qualifiers, (head, NAMED, RARE)] if light else [(head, NAMED, 1.0), *qualifiers]:
        for start in range(end):
            if end - start < len(words):
                name = " ".join(words[start:end])
                # Synonyms share one vector, which may be far from this one's.
                known = _spelling(name) in _SYNONYMS and _LIGHT.issuperset(map(singular, words[end:head]))
                yield _Part(_key(name), NAMED if known else cosine, share)


def _most_like(
    key: str, parts: Sequence[_Part], founders: Sequence[str], vectors: Mapping[str, np.ndarray]
) -> str | None:
    """The aspect whose topic this one joins. Meaning decides whether "internet service" is internet or service."""
    nearest, closeness = None, 0.0
    if key in vectors and founders:
        cosines = np.array([vectors[founder] for founder in founders]) @ vectors[key]
        nearest, closeness = founders[cosines.argmax()], cosines.max()
    for part in parts:
        cosine = vectors[key] @ vectors[part.key] if key in vectors and part.key in vectors else NAMED
        if cosine >= part.least_cosine:
            nearer = cosine < min(closeness, FIRM) and closeness >= NEAR and all(p.key != nearest for p in parts)
            return nearest if nearer else part.key
    similar = nearest and closeness >= SIMILAR and (parts or not _is_compound(key, nearest))
    return nearest if similar else None


def _is_compound(one: str, other: str) -> bool:
    """The encoder takes "door" for "doorman". An ending, as in "carpeting", makes no other thing."""
    short, long = sorted((one, other), key=len)
    rest = long.removeprefix(short)
    return rest != long and len(rest) >= 3 and not rest.endswith(("ing", "ion", "ment"))
