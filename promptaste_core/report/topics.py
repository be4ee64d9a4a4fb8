"""Grouping aspects into topics."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from promptaste.text.english import singular, word_list
from promptaste.text.words import split_words

SIMILAR = 0.72
"""The cosine from which two aspects are one topic."""
RELATED, APART = 0.55, 0.1
"""Two less similar topics are joined if each is the other's nearest, and for one of them by this margin."""
COMPARED, PAIRED = 1500, 60
"""Only the most frequent aspects are compared by meaning, and the most frequent topics paired."""
RARE = 0.1
"""A longer name stays a topic of its own if it has this share of the mentions of its last word."""


def normal_form(text: str) -> str:
    return " ".join(word.form for word in split_words(text)).lower().replace(" n't", "n't").replace(" '", "'")


def _key(aspect: str) -> str:
    """A key for comparing, not a word to show."""
    return singular(aspect.replace("-", "").replace(" ", ""))


def group_topics(
    counts: Counter[str], fixed: Mapping[str, str], embed: Callable[[Sequence[str]], np.ndarray]
) -> dict[str, str]:
    """Each aspect's topic. From the most frequent down, an aspect joins a topic or founds one. `fixed` ones stay."""
    aspects = sorted(counts, key=lambda aspect: (-counts[aspect], aspect))
    # To a sentence encoder "place" means location, and to reviewers the premises.
    compared = [aspect for aspect in aspects[:COMPARED] if _key(aspect) not in word_list("premises")]
    vectors = dict(zip(compared, embed(compared))) if compared else {}
    topics = dict(fixed)
    by_key = {_key(aspect): aspect for aspect in fixed}
    founders: list[str] = []

    def by_words(aspect: str) -> str | None:
        """So "rooms" are the room, "night staff" is staff, and "sound quality" is sound."""
        words = aspect.split()
        named = words[:-1] if words[-1] in word_list("facets") and len(words) > 1 else words
        shorter = (by_key.get(_key(" ".join(named[start:]))) for start in range(len(named)))
        return by_key.get(_key(aspect)) or next(
            (s for s in shorter if s and counts[aspect] <= max(2, RARE * counts[s])), None
        )

    def by_meaning(aspect: str) -> str | None:
        cosines = {founder: vectors[founder] @ vectors[aspect] for founder in founders} if aspect in vectors else {}
        return max(
            (founder for founder in cosines if cosines[founder] >= SIMILAR), key=cosines.__getitem__, default=None
        )

    for aspect in aspects:
        if aspect not in topics:
            like = by_words(aspect) or by_meaning(aspect)
            topics[aspect] = topics[like] if like else aspect
            by_key.setdefault(_key(aspect), aspect)
        if aspect in vectors and topics[aspect] and all(topics[aspect] != topics[founder] for founder in founders):
            founders.append(aspect)
    joined = {b: topics[a] for a, b in _mutually_nearest(founders[:PAIRED], vectors) if b not in fixed}
    return {aspect: topic if aspect in fixed else joined.get(topic, topic) for aspect, topic in topics.items()}


def _mutually_nearest(names: Sequence[str], vectors: Mapping[str, np.ndarray]) -> Iterator[tuple[str, str]]:
    for a, b in combinations(names, 2):
        cosine = vectors[a] @ vectors[b]
        # A longer name that was frequent enough to found a topic, as "bathroom" beside "room", is another thing.
        if cosine < RELATED or _key(a).endswith(_key(b)) or _key(b).endswith(_key(a)):
            continue
        rivals = [max((vectors[one] @ vectors[c] for c in names if c not in (a, b)), default=0) for one in (a, b)]
        if max(rivals) < cosine and min(rivals) <= cosine - APART:
            yield a, b
