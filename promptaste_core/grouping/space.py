"""The clauses of one export as points, which lie close together if they raise the same issue.

A clause alone often says too little ("I keep getting blocked"). So its vector is moved towards those of its review's
like clauses, towards what its words and its sentence's words go with in this export, and towards its nearest
neighbours. That is how a word that only these reviews use comes to mean something.
"""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from promptaste.grouping.embedding import unit
from promptaste.grouping.reader import PhraseReader
from promptaste.grouping.usage import Bags, stems_of
from promptaste.writing.phrases import DANGERS

REVIEW_WEIGHT, REVIEW_SHARPNESS = 0.4, 5.0
FEWEST_USES = 3
NEIGHBOURS, NEAR = 10, 0.4
"""Only those from this cosine count, so that a rare issue is not drawn into a common one."""
CENTRE_PRIOR = 100
"""The mean of the written clauses counts as this many of the export's own."""
LANDMARKS = 6000
"""The most clauses among which neighbours are sought, so that the time grows linearly."""
AT_ONCE = 1024


class Clauses(NamedTuple):
    """An item for each finding, in the order of the reviews, in lower case."""

    texts: Sequence[str]
    surroundings: Sequence[str]
    reviews: np.ndarray
    kinds: Mapping[int, str] = {}
    wordings: Mapping[int, str] = {}
    """By position, the labels that are known without the heads, as a question shows "parking" to be a fault."""


def blocks(size: int) -> Iterator[slice]:
    return (slice(start, start + AT_ONCE) for start in range(0, size, AT_ONCE))


class Space:
    def __init__(
        self, reader: PhraseReader, clauses: Clauses, brands: Sequence[str] = (), landmarks: int = LANDMARKS
    ) -> None:
        self.reader, self.clauses = reader, clauses
        self._brands = re.compile(r"\b(?:{0})(?: (?:{0}))*\b".format("|".join(brands))) if brands else None
        self._rounded = reader.rounded(self._unbranded(clauses.texts))
        size, heads = len(clauses.texts), reader.heads
        self.kinds, self.wordings = (
            np.concatenate([head(self.plain(block)) for block in blocks(size or 1)])
            for head in (heads.kind, heads.wording)
        )
        for chances, head, known in (
            (self.kinds, heads.kind, clauses.kinds),
            (self.wordings, heads.wording, clauses.wordings),
        ):
            for place, label in known.items():
                chances[place] = np.array(head.labels) == label
        total = sum(self.plain(block).sum(0) for block in blocks(size))
        self.centre = (total + CENTRE_PRIOR * heads.mean) / (size + CENTRE_PRIOR)

        self.points = self._in_their_reviews()
        self._tables = [_WordTable(texts, self.points) for texts in (clauses.texts, clauses.surroundings)]
        for block in blocks(size):
            self.points[block] = unit(self.points[block] + sum(table.of_rows(block) for table in self._tables))
        # By their texts' checksums, so that a longer export keeps most of them.
        self.order = np.argsort([zlib.crc32(text.encode()) for text in clauses.surroundings], kind="stable")
        self._landmarks = self.points[self.order[:landmarks]]
        for block in blocks(size):
            self.points[block] = self._among_neighbours(self.points[block])

    def _unbranded(self, texts: Sequence[str]) -> Sequence[str]:
        return [self._brands.sub("it", text) for text in texts] if self._brands else texts

    def read(self, phrases: Sequence[str]) -> np.ndarray:
        """The encoder's own vectors, as it reads the clauses."""
        return self.reader(self._unbranded(phrases))

    def chance_of(self, *kinds: str) -> np.ndarray:
        labels = self.reader.heads.kind.labels
        return self.kinds[:, [labels.index(kind) for kind in kinds if kind in labels]].sum(1)

    def verdicts(self) -> np.ndarray:
        """Whether each names no cause."""
        return self.chance_of("verdict", "delight") >= 0.5

    def plain(self, chosen: slice | np.ndarray) -> np.ndarray:
        """The encoder's own vectors."""
        return unit(self._rounded[chosen].astype(np.float32))

    def reviews_with(self, chosen: slice | np.ndarray) -> int:
        return len(np.unique(self.clauses.reviews[chosen]))

    def most_typical(self, members: np.ndarray) -> np.ndarray:
        """The members, first those whose own words say best what they all say."""
        plain = self.plain(members) - self.centre
        return members[np.argsort(-unit(plain) @ plain.mean(0), kind="stable")]

    def place(self, phrases: Sequence[str]) -> np.ndarray:
        """The points of phrases that come with no review."""
        points = unit(self.read(phrases) - self.centre)
        return self._among_neighbours(unit(points + sum(table.of_texts(phrases) for table in self._tables)))

    def _in_their_reviews(self) -> np.ndarray:
        points = np.zeros(self._rounded.shape, np.float32)
        specific = self.chance_of("fault", "praise", *DANGERS)
        starts = np.flatnonzero(np.diff(self.clauses.reviews, prepend=-1)).tolist()
        for start, stop in pairwise([*starts, len(points)]):
            own = points[start:stop] = self.plain(slice(start, stop))
            if 1 < stop - start <= AT_ONCE:
                weights = np.exp(REVIEW_SHARPNESS * own @ own.T) * specific[start:stop]
                np.fill_diagonal(weights, 0)
                points[start:stop] += REVIEW_WEIGHT * weights @ own / (weights.sum(1, keepdims=True) + 1)
        for block in blocks(len(points)):
            points[block] = unit(unit(points[block]) - self.centre)
        return points

    def _among_neighbours(self, points: np.ndarray) -> np.ndarray:
        if len(self._landmarks) <= NEIGHBOURS:
            return points
        cosines = points @ self._landmarks.T
        nearest = np.argpartition(cosines, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
        weights = (np.take_along_axis(cosines, nearest, 1) >= NEAR) / np.float32(NEIGHBOURS)
        bounds = np.arange(len(points) + 1) * NEIGHBOURS
        return unit(points + csr_array((weights.ravel(), nearest.ravel(), bounds), cosines.shape) @ self._landmarks)


class _WordTable:
    """For each stem, the mean point of the clauses whose text has it."""

    def __init__(self, texts: Sequence[str], points: np.ndarray) -> None:
        stems = list(map(stems_of, texts))
        distinct, uses = np.unique(np.array([stem for own in stems for stem in own], str), return_counts=True)
        self._bags = Bags(distinct[uses >= FEWEST_USES].tolist())
        self._rows = self._bags.of_stems(stems)
        used = (self._rows > 0).astype(np.float32).T
        self._means = used @ points / (uses[uses >= FEWEST_USES, None] + FEWEST_USES).astype(np.float32)

    def of_rows(self, chosen: slice) -> np.ndarray:
        return self._rows[chosen] @ self._means

    def of_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self._bags(texts) @ self._means
