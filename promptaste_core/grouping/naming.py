"""A group's name: the short clause of its own reviews that says best what they all say."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from promptaste.grouping.embedding import unit
from promptaste.grouping.space import Space
from promptaste.grouping.usage import awkwardness, stems_of
from promptaste.text.english import word_list

LONGEST, CANDIDATES = 8, 40
POINTS = {
    "says what the group says": 1.0,
    "has the group's words": 0.25,
    "has a word that the group seldom uses": -0.12,
    "is a verdict, or names nothing": -0.3,
    "has the other tone": -0.25,
    "is worded like a name": 0.1,
    "is a wish where the group complains, or the reverse": -0.15,
    "starts or ends in mid-clause": -0.2,
    "speaks of its writer, or has a figure": -0.06,
    "has one word, or over six": -0.05,
    "is pieced together": -0.12,
    "is awkward": -0.25,
    "is said in those very words by several": 0.08,
    "is its name already": 0.06,
}


class Naming(NamedTuple):
    members: np.ndarray
    is_request: bool = False
    current: str = ""
    is_praise: bool = False


def names_of(space: Space, wordings: Sequence[Sequence[str]], groups: Sequence[Naming]) -> list[str]:
    """`wordings` has the ways in which each clause could be shown."""
    candidates = [_candidates(space, wordings, group) for group in groups]
    space.read([text for texts in candidates for text in texts])  # Together, which is quicker.
    return [_best(space, texts, group) for texts, group in zip(candidates, groups)]


def _candidates(space: Space, wordings: Sequence[Sequence[str]], group: Naming) -> list[str]:
    central = space.most_typical(group.members).tolist()
    texts = list(dict.fromkeys(text for member in central for text in wordings[member]))
    short = [text for text in texts if len(text.split()) <= LONGEST] or [" ".join(texts[0].split()[:LONGEST])]
    return list(dict.fromkeys([*short[:CANDIDATES], *filter(None, [group.current.lower()])]))


def _best(space: Space, texts: Sequence[str], group: Naming) -> str:
    heads, vectors = space.reader.heads, space.read(texts)
    uses = Counter(
        stem for member in group.members[:500].tolist() for stem in stems_of(space.clauses.surroundings[member])
    )
    said = "\n".join({space.clauses.surroundings[member] for member in group.members[:500].tolist()})
    usual = {stem: count / uses.most_common(1)[0][1] for stem, count in uses.items()}
    stems, words = list(map(stems_of, texts)), [text.split() for text in texts]
    kinds, worded = (dict(zip(head.labels, head(vectors).T)) for head in (heads.kind, heads.wording))
    signs = {
        "says what the group says": unit(vectors - space.centre)
        @ unit(space.plain(group.members).mean(0) - space.centre),
        "has the group's words": [min(sum(usual.get(stem, 0) for stem in own), 1.5) / 1.5 for own in stems],
        "has a word that the group seldom uses": [any(uses[s] < 2 or usual[s] < 0.04 for s in own) for own in stems],
        "is a verdict, or names nothing": kinds["verdict"] + kinds["delight"] + kinds["plain"],
        "has the other tone": kinds["fault" if group.is_praise else "praise"],
        "is worded like a name": worded["name"],
        "is a wish where the group complains, or the reverse": abs(worded["wish"] - group.is_request),
        "starts or ends in mid-clause": [
            w[0] in word_list("no_start") or not w[0][0].isalnum() or w[-1] in word_list("no_end") for w in words
        ],
        "speaks of its writer, or has a figure": [
            bool(re.search(r"\b(?:i|we|my|our|me|us)\b|[^a-z '-]", t)) for t in texts
        ],
        "has one word, or over six": [not 2 <= len(own) <= 6 for own in words],
        "is awkward": list(map(awkwardness, texts)),
        "is pieced together": [text not in said for text in texts],
        "is said in those very words by several": [
            np.clip(said.count(text) - 1, 0, 3) / 3 * (len(text.split()) > 2) for text in texts
        ],
        "is its name already": [text == group.current.lower() for text in texts],
    }
    scores = sum(POINTS[sign] * np.asarray(values, float) for sign, values in signs.items())
    return re.sub(r"\bi\b", "I", texts[int(np.argmax(scores))])
