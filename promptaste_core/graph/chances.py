"""The edge probabilities of many windows in one array, so that decoding reads them all at once."""

from collections.abc import Sequence

import numpy as np

from promptaste.ragged import bounds_of
from promptaste.schemas.graph import ANCHORS, Label
from promptaste.text.segmenting import Runs


class Chances:
    """A node is named by its word's index in `Words`, and each argument has one item for each node asked about."""

    def __init__(self, windows: Runs, probabilities: Sequence[np.ndarray]) -> None:
        self._windows = windows
        self._flat = np.concatenate(probabilities, axis=None)
        self._nodes = ANCHORS + windows.stops - windows.firsts
        self._bounds = bounds_of(len(Label) * self._nodes**2)

    def at_least(self, lowest: float) -> tuple[np.ndarray, ...]:
        """Each such edge's window, label, head, dependent and chance. A head that is an anchor is -1."""
        found = np.flatnonzero(self._flat >= lowest)
        window = self._bounds.searchsorted(found, "right") - 1
        rest, dependent = np.divmod(found - self._bounds[window], self._nodes[window])
        label, head = np.divmod(rest, self._nodes[window])
        shift = self._windows.firsts[window] - ANCHORS
        edges = window, label, np.where(head < ANCHORS, -1, head + shift), dependent + shift, self._flat[found]
        return tuple(column[dependent >= ANCHORS] for column in edges)

    def polarities(self, window: np.ndarray, word: np.ndarray) -> np.ndarray:
        """`[polarities, nodes]`: the chances of the edges from the anchors."""
        node = ANCHORS + word - self._windows.firsts[window]
        return self._flat[self._row(window, Label.POLARITY, np.arange(ANCHORS)[:, None]) + node]

    def likeliest(self, window: np.ndarray, label: Label, head: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest boundary on the side that `label` names, and its chance, which is 0 if that side is empty."""
        first, stop = self._windows.firsts[window], self._windows.stops[window]
        start, count = (first, head - first) if label == Label.LEFT else (head + 1, stop - head - 1)
        places = np.arange(count.max(initial=1))
        row = self._row(window, label, ANCHORS + head - first) + ANCHORS + start - first
        chances = self._flat.take(row[:, None] + places, mode="clip") * (places < count[:, None])
        best = chances.argmax(1)
        return start + best, chances[np.arange(len(best)), best].astype(float)

    def _row(self, window: np.ndarray, label: Label, node: np.ndarray) -> np.ndarray:
        nodes = self._nodes[window]
        return self._bounds[window] + (label * nodes + node) * nodes
