"""Train, validation and test splits, with near copies on one side."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from promptaste.text.words import content_words, lower_words

HELD_OUT = {"test": 0.1, "validation": 0.1}
NEAR = 0.7
"""Near copies share this much of their words, or of their content words, by Jaccard's measure."""
BLOCK = 500


def row_id(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def split_names(texts: Sequence[str]) -> list[str]:
    """Each text's split, whatever their order. A group of near copies that fits no other goes to train."""
    names = ["train"] * len(texts)
    room = {name: round(share * len(texts)) for name, share in HELD_OUT.items()}
    for group in sorted(_groups(texts), key=lambda group: min(row_id(texts[i]) for i in group)):
        name = max(room, key=room.__getitem__)
        if len(group) <= room[name]:
            room[name] -= len(group)
            for i in group:
                names[i] = name
    return names


def _groups(texts: Sequence[str]) -> list[list[int]]:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = np.concatenate([_near_pairs(texts, words) for words in (lower_words, content_words)], axis=1)
    _, labels = connected_components(coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(texts),) * 2))
    groups = defaultdict(list)
    for i, label in enumerate(labels):
        groups[label].append(i)
    return list(groups.values())


def _near_pairs(texts: Sequence[str], words: Callable[[str], list[str]]) -> np.ndarray:
    """`[2, pairs]` positions in `texts`."""
    from sklearn.feature_extraction.text import CountVectorizer

    has = CountVectorizer(analyzer=lambda text: words(text) or [text], binary=True).fit_transform(texts)
    sizes, pairs = has.getnnz(axis=1), []
    for start in range(0, len(texts), BLOCK):
        shared = (has[start : start + BLOCK] @ has.T).tocoo()
        near = shared.data / (sizes[start + shared.row] + sizes[shared.col] - shared.data) >= NEAR
        pairs.append(np.stack([start + shared.row[near], shared.col[near]]))
    return np.concatenate(pairs, axis=1)
