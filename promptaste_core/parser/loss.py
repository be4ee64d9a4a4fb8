"""The weighted loss of edges and labels (paper, section 4.2)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from promptaste.parser.network import Network
from promptaste.schemas.graph import ANCHORS, NEGATIVE, Graph, Label


def graph_loss(network: Network, graphs: Sequence[Graph], label_weight: float, complaint_weight: float) -> torch.Tensor:
    """Cross-entropy against the edges' chances, summed over edges and averaged over words."""
    edges, labels, allowed = network.parser.scores(*network.tensors([graph.words for graph in graphs]))
    targets = np.zeros(labels.shape, np.float32)
    weights = np.ones(edges.shape, np.float32)
    for target, weight, graph in zip(targets, weights, graphs):
        weight[list(graph.unsure), :] = 0
        weight[:ANCHORS, list(graph.unsure)] = 0
        for edge in graph.edges:
            target[edge.label, edge.head, edge.dependent] = edge.chance
            weight[edge.head, edge.dependent] = 1
        weight += (complaint_weight - 1) * target[Label.VIEW_ON] * target[Label.POLARITY, NEGATIVE][:, None]
    chances = torch.from_numpy(targets).to(edges.device)
    counted = torch.from_numpy(weights).to(edges.device).masked_fill(~allowed, 0)
    edge_loss = functional.binary_cross_entropy_with_logits(edges, chances.sum(1), counted, reduction="sum")
    label_loss = -(chances * labels.log_softmax(1)).sum()
    return ((1 - label_weight) * edge_loss + label_weight * label_loss) / sum(len(graph.words) for graph in graphs)
