"""The AOI and TriAOI scorers (paper, appendices A.1 and A.2)."""

import torch
from torch import nn

from promptaste.schemas.graph import ANCHORS


def mlp(inputs: int, outputs: int, dropout: float) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LeakyReLU(0.1), nn.Dropout(dropout))


class GatedProjection(nn.Module):
    """One vector per channel and node, scaled by the node's accumulative attention.

    Scores are products of these vectors, so a gate folded in here multiplies every score of its node.
    """

    def __init__(self, size: int, channels: int, heads: int) -> None:
        super().__init__()
        self.channels, self.heads = channels, heads
        self.project = nn.Linear(size, channels * size)
        if heads:
            # Without the nonlinearity, the pooled mean would cancel in the softmax.
            self.attend = nn.Sequential(nn.Linear(2 * size // heads, size // heads), nn.Tanh())
            self.weigh = nn.Linear(size // heads, 1, bias=False)
            nn.init.zeros_(self.weigh.weight)

    def forward(self, nodes: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """`nodes` `[batch, n, size]` and `mask` `[batch, n]` to `[batch, channels, n, size]`."""
        batch, n, size = nodes.shape
        vectors = self.project(nodes).view(batch, n, self.channels, size).transpose(1, 2)
        if not self.heads:
            return vectors
        present = mask[:, None, :, None]
        length = present.sum(2, keepdim=True)
        split = vectors.reshape(batch, self.channels, n, self.heads, size // self.heads)
        pooled = (split * present[..., None]).sum(2, keepdim=True) / length[..., None]
        attention = self.weigh(self.attend(torch.cat([split, pooled.expand_as(split)], -1)))[..., 0]
        gate = attention.masked_fill(~present, -1e4).softmax(2).amax(-1, keepdim=True)
        return vectors * gate * length  # Attention averages 1/n, so the true length is the paper's N.


def rotate(vectors: torch.Tensor) -> torch.Tensor:
    """Rotary positions in half of `[..., n, size]`, so that a product can ask for "the noun just after me".

    Anchors have no position, and use the other half alone.
    """
    pairs = int(vectors.shape[-1]) // 4
    position = torch.arange(vectors.shape[-2], device=vectors.device)[:, None]
    angle = position * torch.logspace(0.2, -1.7, pairs, device=vectors.device)
    cos, sin = (wave.masked_fill(position < ANCHORS, 0).to(vectors.dtype) for wave in (angle.cos(), angle.sin()))
    x, y, rest = vectors[..., :pairs], vectors[..., pairs : 2 * pairs], vectors[..., 2 * pairs :]
    return torch.cat([x * cos - y * sin, x * sin + y * cos, rest], -1)


class AOI(nn.Module):
    """First-order scores, from a head MLP and a dependent MLP."""

    def __init__(self, inputs: int, size: int, channels: int, heads: int, dropout: float, rotary: bool) -> None:
        super().__init__()
        self.rotary = rotary
        self.head_mlp, self.dependent_mlp = mlp(inputs, size, dropout), mlp(inputs, size, dropout)
        self.head, self.dependent = GatedProjection(size, channels, heads), GatedProjection(size, channels, heads)
        self.scale = size**-0.25

    def forward(self, nodes: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """`nodes` `[batch, n, inputs]` and `mask` `[batch, n]` to `[batch, channels, head, dependent]`."""
        heads, dependents = self.head(self.head_mlp(nodes), mask), self.dependent(self.dependent_mlp(nodes), mask)
        if self.rotary:
            heads, dependents = rotate(heads), rotate(dependents)
        return heads @ dependents.transpose(-1, -2) * self.scale


class TriAOI(nn.Module):
    """The factors of the second-order scores `S[i,j,k] = sum_u X[i,u] Y[j,u] Z[k,u]`, never multiplied out."""

    def __init__(self, inputs: int, size: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.mlps = nn.ModuleList(mlp(inputs, size, dropout) for _ in range(3))
        self.roles = nn.ModuleList(GatedProjection(size, channels, heads) for channels in (3, 3, 1))

    def forward(self, nodes: torch.Tensor, mask: torch.Tensor) -> list[tuple[torch.Tensor, torch.Tensor, torch.Tensor]]:
        """Sibling, co-parent and chain factors, each three of `[batch, n, size]`. A repeated role shares its gate."""
        head, dependent, middle = (role(layer(nodes), mask) for layer, role in zip(self.mlps, self.roles))
        return [
            (head[:, 0], dependent[:, 0], dependent[:, 0]),
            (head[:, 1], dependent[:, 1], head[:, 1]),
            (head[:, 2], middle[:, 0], dependent[:, 2]),
        ]
