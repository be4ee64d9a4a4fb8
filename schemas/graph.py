"""A labelled sentence as the parser learns it (paper, section 4.1)."""

from enum import IntEnum
from typing import Self

from pydantic import model_validator

from promptaste.schemas.triplets import POLARITIES, Example, Record

ANCHORS = len(POLARITIES)
"""A graph's first nodes stand for the polarities. Word `i` is node `ANCHORS + i`."""
POSITIVE, NEGATIVE = POLARITIES.index("POS"), POLARITIES.index("NEG")


class Label(IntEnum):
    POLARITY = 0
    VIEW_ON = 1
    LEFT = 2
    RIGHT = 3


class Edge(Record):
    head: int
    dependent: int
    label: Label
    chance: float = 1.0
    """Below 1 for an edge that a teacher only suspects."""


class Graph(Record):
    example: Example
    words: tuple[str, ...]
    edges: tuple[Edge, ...]
    unsure: tuple[int, ...] = ()
    """Nodes whose absent edges are left out of the loss."""

    @model_validator(mode="after")
    def _edges_join_nodes(self) -> Self:
        size = ANCHORS + len(self.words)
        for edge in self.edges:
            if not (0 <= edge.head < size and ANCHORS <= edge.dependent < size and edge.head != edge.dependent):
                raise ValueError(f"edge {edge.head} -> {edge.dependent} does not fit a graph of {size} nodes")
        return self
