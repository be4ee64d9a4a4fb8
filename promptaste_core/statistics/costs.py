"""How much lower the reviews with a problem rate, allowing for problems that come together."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95
"""That all the intervals hold at once."""
FEWEST = 5
"""Rated reviews with a problem, and without it, that an estimate needs."""


class Cost(NamedTuple):
    drop: float
    """Points by which a review with the problem rates lower than one that is otherwise alike."""
    low: float
    high: float
    share: float
    """Of the rated reviews."""

    @property
    def of_average(self) -> float:
        """Points off the average rating."""
        return self.drop * self.share

    @property
    def clear(self) -> bool:
        return self.low > 0


def estimate_costs(ratings: np.ndarray, problems: Mapping[str, np.ndarray]) -> dict[str, Cost]:
    """One least-squares fit of `ratings` (NaN where there is none) on all the problems, given as their reviews."""
    design = np.zeros((len(ratings), 1 + len(problems)))
    design[:, 0] = 1
    for column, reviews in enumerate(problems.values(), start=1):
        design[reviews, column] = 1
    rated = np.isfinite(ratings)
    design, ratings = design[rated], ratings[rated]
    counts, freedom = design.sum(0), len(ratings) - design.shape[1]
    if freedom < 2 * FEWEST or np.ptp(ratings) == 0:
        return {}

    inverse = np.linalg.pinv(design, rcond=1e-9)  # [columns, reviews]
    effects = inverse @ ratings
    residuals = ratings - design @ effects
    leverage = np.minimum((design * inverse.T).sum(1), 0.99)
    # Ratings vary more among complainers, which HC3 allows for. A few that happen to agree would make it too small.
    robust = inverse**2 @ (residuals / (1 - leverage)) ** 2
    pooled = (inverse**2).sum(1) * (residuals @ residuals) / freedom
    errors = np.sqrt(np.maximum(robust, pooled))
    # Two problems that only ever come together cannot be told apart.
    separable = np.isclose(np.diag(inverse @ design), 1)
    smaller_side = np.minimum(counts, len(ratings) - counts)
    estimated = [(i, name) for i, name in enumerate(problems, start=1) if separable[i] and smaller_side[i] >= FEWEST]
    costs = {}
    for i, name in estimated:
        quantile = stdtrit(min(freedom, smaller_side[i] - 1), 1 - (1 - CONFIDENCE) / 2 / len(estimated))
        drop, margin = -float(effects[i]), float(max(quantile * errors[i], 1e-9))
        costs[name] = Cost(drop, drop - margin, drop + margin, float(counts[i] / len(ratings)))
    return costs
