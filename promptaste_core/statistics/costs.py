"""How much lower the reviews with a problem rate, allowing for problems that come together."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtr, stdtrit

from promptaste.ragged import bounds_of, lengths_of
from promptaste.statistics.discoveries import RISK, adjusted

FEWEST = 5
"""Rated reviews with a problem, and without it, that an estimate needs."""
FEWEST_TO_SHRINK = 8
"""Estimates that it takes to tell how much costs vary."""
TOGETHER = 0.85
"""The share of a problem's reviews that the other problems predict, from which its own cost cannot be told."""
LINKED = 0.3
"""The partial correlation from which two such problems have one cost."""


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
    shared_with: tuple[str, ...] = ()
    """The problems that only come with this one. The cost is that of them all."""

    @property
    def of_average(self) -> float:
        """Points off the average rating."""
        return self.drop * self.share


def estimate_costs(ratings: np.ndarray, problems: Mapping[str, np.ndarray]) -> dict[str, Cost]:
    """One least-squares fit of `ratings` (NaN where there is none) on all the problems, given as their reviews."""
    if not problems:
        return {}
    bundles = _bundles(np.isfinite(ratings), problems)
    costs = _fit(ratings, [np.unique(np.concatenate([problems[name] for name in bundle])) for bundle in bundles])
    return {
        name: cost._replace(shared_with=tuple(other for other in bundles[place] if other != name))
        for place, cost in costs.items()
        for name in bundles[place]
    }


def _design(rated: np.ndarray, columns: Sequence[np.ndarray]) -> csr_array:
    """`[rated reviews, columns]`: 1 where the column lists the review."""
    bounds = bounds_of(lengths_of(columns))
    return csc_array((np.ones(bounds[-1]), np.concatenate(columns), bounds), (len(rated), len(columns))).tocsr()[rated]


def _bundles(rated: np.ndarray, problems: Mapping[str, np.ndarray]) -> list[list[str]]:
    """Each problem alone, or with those that only come with it: also where A and B come only with C or D."""
    design = _design(rated, list(problems.values()))
    both = (design.T @ design).toarray()
    # The inverse's diagonal is 1 over what a fit on the other problems leaves of each. The small term lets that be 0.
    inverse = np.linalg.inv(both + 1e-6 * np.eye(len(both)))
    left, sizes = 1 / np.diag(inverse), np.diag(both)
    is_bound = (left <= (1 - TOGETHER) * sizes) & (sizes >= FEWEST)
    is_linked = np.abs(inverse) * np.sqrt(np.outer(left, left)) >= LINKED
    count, labels = connected_components(is_linked & np.outer(is_bound, is_bound))
    return [[name for name, label in zip(problems, labels) if label == bundle] for bundle in range(count)]


def _fit(ratings: np.ndarray, problems: Sequence[np.ndarray]) -> dict[int, Cost]:
    """By the problems' positions."""
    columns, rated = [np.arange(len(ratings)), *problems], np.isfinite(ratings)
    design, ratings = _design(rated, columns), ratings[rated]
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
    # Problems that part all the reviews among them leave none to compare with.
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
    return {column - 1: Cost(*figure) for column, figure in zip(kept.tolist(), figures)}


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
