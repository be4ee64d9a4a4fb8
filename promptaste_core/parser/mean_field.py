"""Mean-field inference over second-order scores (paper, appendix A.3), with no n x n x n tensor."""

from collections.abc import Sequence

import torch

Factors = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


def _message(q: torch.Tensor, u: torch.Tensor, v: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
    """At `[i, j]`, the sum over `k != i, j` of `q[i,k] * sum_d u[i,d] v[j,d] w[k,d]`, for `q` with a zero diagonal."""
    return (u * (q @ w)) @ v.transpose(1, 2) - q * (u @ (v * w).transpose(1, 2))


def mean_field(unary: torch.Tensor, factors: Sequence[Factors], allowed: torch.Tensor, iterations: int) -> torch.Tensor:
    """Edge logits `[batch, n, n]` after inference, from `unary` and `allowed` of that shape and TriAOI's factors."""
    (sx, sy, sz), (px, py, pz), (cx, cy, cz) = factors
    logits = unary
    for _ in range(iterations):
        q = logits.sigmoid() * allowed
        reverse = q.transpose(1, 2)
        by_head = _message(q, sx, sy, sz) + _message(reverse, cy, cz, cx)  # i->j, i->k and k->i->j
        by_dependent = _message(reverse, py, px, pz) + _message(q, cy, cx, cz)  # i->j, k->j and i->j->k
        logits = unary + by_head + by_dependent.transpose(1, 2)
    return logits
