"""Grouping aspects into topics, and the topic map that users edit."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from promptaste.files import read_text
from promptaste.kernels import word_list
from promptaste.reviews.formats import SEPARATORS
from promptaste.reviews.writer import write_csv
from promptaste.schemas.errors import PromptasteError
from promptaste.words import split_words

SIMILAR = 0.72
"""The cosine from which two aspects are one topic."""
COMPARED = 1500
"""Only the most frequent aspects are compared by meaning. The rest go by their words."""


def normal_form(text: str) -> str:
    return " ".join(word.form for word in split_words(text)).lower().replace(" n't", "n't").replace(" '", "'")


def _singular(aspect: str) -> str:
    """A key for comparing, not a word to show."""
    word = aspect.replace("-", "").replace(" ", "")
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("ches", "shes", "sses", "xes")):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


def group_topics(
    counts: Counter[str], fixed: Mapping[str, str], embed: Callable[[Sequence[str]], np.ndarray]
) -> dict[str, str]:
    """Each aspect's topic. From the most frequent down, an aspect joins a topic or founds one. `fixed` ones stay."""
    aspects = sorted(counts, key=lambda aspect: (-counts[aspect], aspect))
    compared = aspects[:COMPARED]
    vectors = dict(zip(compared, embed(compared))) if compared else {}
    topics = dict(fixed)
    by_key = {_singular(aspect): topic for aspect, topic in fixed.items()}
    founders: list[str] = []
    for aspect in aspects:
        if aspect not in topics:
            topics[aspect] = aspect
            words, key = aspect.split(), _singular(aspect)
            # "Hotel staff" is staff, and "sound quality" is sound.
            named = words[:-1] if words[-1] in word_list("facets") and len(words) > 1 else words
            parts = [_singular(" ".join(named[start:])) for start in range(len(named))]
            nearest = (
                max(founders, key=lambda f: vectors[f] @ vectors[aspect], default=None) if aspect in vectors else None
            )
            if key in by_key:
                topics[aspect] = by_key[key]
            elif counts[aspect] < counts[aspects[0]] / 50 + 2 and (known := [p for p in parts if p in by_key]):
                topics[aspect] = by_key[known[0]]
            elif nearest and vectors[nearest] @ vectors[aspect] >= SIMILAR:
                topics[aspect] = topics[nearest]
            by_key.setdefault(key, topics[aspect])
        if aspect in vectors and (aspect in fixed or topics[aspect] == aspect):
            founders.append(aspect)
    return topics


def read_topic_map(path: Path) -> dict[str, str]:
    """Aspect to topic. An empty topic leaves the aspect out of the report."""
    if not path.exists():
        return {}
    text = read_text(path)
    for separator in SEPARATORS:
        rows = [
            [cell.strip() for cell in row] for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        ]
        for start, row in enumerate(rows):
            if {"aspect", "topic"} <= set(header := [cell.lower() for cell in row]):
                entries = (dict(zip(header, cells)) for cells in rows[start + 1 :])
                return {
                    aspect: entry.get("topic", "").removeprefix("'")
                    for entry in entries
                    if (aspect := normal_form(entry.get("aspect", "").removeprefix("'")))
                }
    raise PromptasteError(f"The topic map {path} needs the columns aspect and topic.")


def write_topic_map(path: Path, topics: Mapping[str, str], counts: Counter[str]) -> None:
    sizes: Counter[str] = Counter()
    for aspect, topic in topics.items():
        sizes[topic] += counts[aspect]
    order = sorted(topics, key=lambda aspect: (-sizes[topics[aspect]], topics[aspect], -counts[aspect], aspect))
    write_csv(path, ["aspect", "topic", "mentions"], ([aspect, topics[aspect], counts[aspect]] for aspect in order))
