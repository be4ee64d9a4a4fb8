"""Rows of different lengths, laid end to end in one array."""

from collections.abc import Sequence, Sized

import numpy as np


def lengths_of(rows: Sequence[Sized]) -> np.ndarray:
    return np.fromiter(map(len, rows), np.int64, len(rows))


def bounds_of(lengths: np.ndarray) -> np.ndarray:
    """`[rows + 1]`: row `i` runs from `bounds[i]` to `bounds[i + 1]`."""
    return np.concatenate([[0], lengths.cumsum()])


def rows_and_places(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item, its row and its place in that row."""
    rows = np.arange(len(lengths)).repeat(lengths)
    return rows, np.arange(len(rows)) - bounds_of(lengths)[rows]


def row_sums(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return np.diff(bounds_of(values)[bounds])
