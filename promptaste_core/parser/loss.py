"""The weighted loss of edges and labels (paper, section 4.2)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from promptaste.lm import devices
from promptaste.parser.network import Network
from promptaste.ragged import bounds_of, lengths_of, rows_and_places
from promptaste.schemas.graph import ANCHORS, Graph, Label


class GraphLoss:
    """Of any batch of `graphs`, by their indices. Inputs and targets are laid out as arrays once."""

    def __init__(self, network: Network, graphs: Sequence[Graph], label_weight: float) -> None:
        self.network, self.label_weight = network, label_weight
        self.encoded = network.vocabulary.encode([graph.words for graph in graphs])
        self._words = np.diff(self.encoded.word_bounds)
        edges = [edge for graph in graphs for edge in graph.edges]
        self._edges = np.array([(edge.label, edge.head, edge.dependent) for edge in edges], np.int64).reshape(-1, 3)
        self._chances = np.array([edge.chance for edge in edges], np.float32)
        self._edge_bounds = bounds_of(lengths_of([graph.edges for graph in graphs]))
        self._unsure = np.array([node for graph in graphs for node in graph.unsure], np.int64)
        self._unsure_bounds = bounds_of(lengths_of([graph.unsure for graph in graphs]))

    def words(self, batch: Sequence[int]) -> int:
        return int(self._words[list(batch)].sum())

    def __call__(self, batch: Sequence[int]) -> torch.Tensor:
        """Cross-entropy against the edges' chances, summed over edges."""
        edges, labels, allowed = self.network.parser.scores(*self.network.tensors(self.encoded.padded(batch)))
        chances, weights = self._targets(np.asarray(batch), edges.shape[-1])
        counted = weights.masked_fill(~allowed, 0)
        edge_loss = functional.binary_cross_entropy_with_logits(edges, chances.sum(1), counted, reduction="sum")
        label_loss = -(chances * labels.log_softmax(1)).sum()
        return (1 - self.label_weight) * edge_loss + self.label_weight * label_loss

    def _targets(self, batch: np.ndarray, nodes: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Each edge's chance `[batch, labels, nodes, nodes]`, and its weight `[batch, nodes, nodes]`."""
        device = self.network.device
        rows, chosen = _items(self._unsure_bounds, batch)
        is_sure = np.ones((len(batch), nodes), np.float32)
        is_sure[rows, self._unsure[chosen]] = 0
        sure = devices.put(is_sure, device)
        weights = sure[:, :, None].repeat(1, 1, nodes)
        weights[:, :ANCHORS] *= sure[:, None]

        rows, chosen = _items(self._edge_bounds, batch)
        row, label, head, dependent = devices.put(np.vstack([rows, self._edges[chosen].T]), device)
        given = devices.put(self._chances[chosen], device)
        chances = weights.new_zeros(len(batch), len(Label), nodes, nodes)
        chances[row, label, head, dependent], weights[row, head, dependent] = given, torch.ones_like(given)
        return chances, weights


def _items(bounds: np.ndarray, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item of the batch's graphs, its graph's place in the batch and its own index."""
    rows, places = rows_and_places(bounds[batch + 1] - bounds[batch])
    return rows, bounds[batch][rows] + places
