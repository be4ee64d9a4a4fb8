"""The weighted loss of edges and labels (paper, section 4.2)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from promptaste.parser.network import Network
from promptaste.schemas.graph import ANCHORS, NEGATIVE, Graph, Label

NO_EDGE, UNSURE = -1, -2


def graph_loss(network: Network, graphs: Sequence[Graph], label_weight: float, complaint_weight: float) -> torch.Tensor:
    """Summed over edges and averaged over words."""
    edges, labels, allowed = network.parser.scores(*network.tensors([graph.words for graph in graphs]))
    targets = np.full(edges.shape, NO_EDGE)
    weights = np.ones(edges.shape, np.float32)
    for target, weight, graph in zip(targets, weights, graphs):
        target[list(graph.unsure), :] = UNSURE
        target[:ANCHORS, list(graph.unsure)] = UNSURE
        for edge in graph.edges:
            target[edge.head, edge.dependent] = edge.label
        weight[(target == Label.VIEW_ON) & (target[NEGATIVE] == Label.POLARITY)[:, None]] = complaint_weight
    gold = torch.from_numpy(targets).to(edges.device)
    counted = torch.from_numpy(weights).to(edges.device) * (allowed & (gold != UNSURE))
    edge_loss = functional.binary_cross_entropy_with_logits(
        edges.float(), (gold >= 0).float(), counted, reduction="sum"
    )
    label_loss = functional.cross_entropy(labels, gold.clamp(min=NO_EDGE), ignore_index=NO_EDGE, reduction="sum")
    return ((1 - label_weight) * edge_loss + label_weight * label_loss) / sum(len(graph.words) for graph in graphs)
