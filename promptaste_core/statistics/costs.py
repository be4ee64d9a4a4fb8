"""How much lower the reviews with a problem rate, allowing for problems that come together."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import stdtr, stdtrit

from promptaste.ragged import bounds_of, lengths_of
from promptaste.statistics.discoveries import RISK, adjusted

FEWEST = 5
"""Rated reviews with a problem, and without it, that an estimate needs."""
FEWEST_TO_SHRINK = 8
"""Estimates that it takes to tell how much costs vary."""


class Cost(NamedTuple):
    drop: float
    """Points by which a review with the problem rates lower than one that is otherwise alike."""
    low: float
    high: float
    """The ends of its 95% interval."""
    share: float
    """Of the rated reviews."""
    clear: bool
    """The drop is beyond chance, allowing for the number of problems."""

    @property
    def of_average(self) -> float:
        """Points off the average rating."""
        return self.drop * self.share


def estimate_costs(ratings: np.ndarray, problems: Mapping[str, np.ndarray]) -> dict[str, Cost]:
    """One least-squares fit of `ratings` (NaN where there is none) on all the problems, given as their reviews."""
    columns, rated = [np.arange(len(ratings)), *problems.values()], np.isfinite(ratings)
    bounds = bounds_of(lengths_of(columns))
    design = csc_array((np.ones(bounds[-1]), np.concatenate(columns), bounds), (len(ratings), len(columns)))
    design, ratings = design.tocsr()[rated], ratings[rated]
    counts, freedom = design.sum(0), len(ratings) - len(columns)
    if freedom < 2 * FEWEST or np.ptp(ratings) == 0:
        return {}

    products = (design.T @ design).toarray()
    inverse = np.linalg.pinv(products, rcond=1e-11, hermitian=True)
    influence = design @ inverse  # [reviews, columns]
    effects = ratings @ influence
    residuals = ratings - design @ effects
    leverage = np.minimum(design.multiply(influence).sum(1), 0.99)
    # Ratings vary more among complainers, which HC3 allows for. A few that happen to agree would make it too small.
    robust = np.einsum("r,rc,rc->c", (residuals / (1 - leverage)) ** 2, influence, influence)
    pooled = np.diag(inverse) * (residuals @ residuals) / freedom
    # Two problems that only ever come together cannot be told apart.
    separable = np.isclose(np.diag(inverse @ products), 1)
    smaller_side = np.minimum(counts, len(ratings) - counts)
    kept = np.flatnonzero(separable & (smaller_side >= FEWEST))

    drops, errors = -effects[kept], np.sqrt(np.maximum(robust, pooled)[kept]).clip(min=1e-9)
    freedoms = np.minimum(freedom, smaller_side[kept] - 1)
    clear = adjusted(stdtr(freedoms, -drops / errors)) < RISK
    drops, errors = _shrunk(drops, errors)
    margins = stdtrit(freedoms, 0.975) * errors
    figures = zip(
        *(
            row.tolist()
            for row in (drops, drops - margins, drops + margins, counts[kept] / len(ratings), clear & (drops > 0))
        )
    )
    names = list(problems)
    return {names[column - 1]: Cost(*figure) for column, figure in zip(kept, figures)}


def _shrunk(drops: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each drop moves towards their mean by as much as it is unsure, so that no small problem leads by luck.

    How much true drops vary is DerSimonian and Laird's estimate, and never less than the surest one's error.
    """
    if len(drops) < FEWEST_TO_SHRINK:
        return drops, errors
    weights = errors**-2
    excess = weights @ (drops - np.average(drops, weights=weights)) ** 2 - (len(drops) - 1)
    spread = max(excess / (weights.sum() - weights @ weights / weights.sum()), errors.min() ** 2)
    mean, trust = np.average(drops, weights=1 / (errors**2 + spread)), spread / (spread + errors**2)
    return mean + trust * (drops - mean), errors * np.sqrt(trust)
