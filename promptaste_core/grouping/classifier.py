"""Kernel ridge regression from a few labelled complaints, by their meaning and their words."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

SHARPNESS, RIDGE = 2.5, 0.3
WORDS_WEIGHT, OPINION_WEIGHT = 0.3, 2.0
"""The encoder follows nouns, so shared words count too, and the opinion's most."""
STEM = 5


class Complaint(NamedTuple):
    opinion: str
    clause: str
    sentence: str = ""


class Classifier:
    """Vectors are those of the clauses, `[complaints, size]`."""

    def __init__(self, examples: Sequence[Complaint], vectors: np.ndarray, labels: Sequence[str]) -> None:
        names = list(dict.fromkeys(labels))
        self._frequencies = Counter(stem for example in examples for stem in _stems(example))
        self._columns = {stem: column for column, stem in enumerate(self._frequencies)}
        self._vectors = vectors
        self._words = self._bags(examples)
        targets = (np.array(labels)[:, None] == np.array(names)).astype(np.float32)
        ridge = RIDGE * np.eye(len(examples), dtype=np.float32)
        self._weights = np.linalg.solve(self._kernel(examples, vectors) + ridge, targets)

    def scores(self, complaints: Sequence[Complaint], vectors: np.ndarray) -> np.ndarray:
        """`[complaints, labels]`, in their first order: about 1 for a sure label, and 0 for the others."""
        return self._kernel(complaints, vectors) @ self._weights

    def _kernel(self, complaints: Sequence[Complaint], vectors: np.ndarray) -> np.ndarray:
        shared_words = (self._bags(complaints) @ self._words.T).toarray()
        return np.exp(SHARPNESS * (vectors @ self._vectors.T - 1)) + WORDS_WEIGHT * shared_words

    def _bags(self, complaints: Sequence[Complaint]) -> csr_array:
        """TF-IDF rows. A stem that no example has still counts towards a row's length."""
        values, rows, columns = [], [], []
        for row, complaint in enumerate(complaints):
            bag = {
                stem: weight * math.log(len(self._vectors) / (1 + self._frequencies[stem]))
                for stem, weight in _stems(complaint).items()
            }
            length = math.hypot(*bag.values())
            for stem in filter(self._columns.__contains__, bag):
                values.append(bag[stem] / length)
                rows.append(row)
                columns.append(self._columns[stem])
        return csr_array((values, (rows, columns)), (len(complaints), len(self._columns)), np.float32)


def _stems(complaint: Complaint) -> dict[str, float]:
    weighted = (complaint.clause, 1.0), (complaint.opinion, OPINION_WEIGHT)
    return {word[:STEM]: weight for text, weight in weighted for word in re.findall(r"\w+", text)}
