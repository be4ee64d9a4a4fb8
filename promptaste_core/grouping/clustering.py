"""Finding groups among unit vectors, and a few members that stand for each."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2

from promptaste.grouping.embedding import unit

SAME = 0.74
"""The cosine between two groups' centres from which they are one."""
BELONGS = 0.68
"""The cosine with its centre that a member needs."""
MOST_PARTS, PART_SIZE = 240, 6


def find_groups(points: np.ndarray) -> list[np.ndarray]:
    """Each group's members, largest first. Many small parts are merged, since the number of groups is not known."""
    if not len(points):
        return []
    count = min(MOST_PARTS, len(np.unique(points.sum(1).round(4))), max(len(points) // PART_SIZE, min(len(points), 40)))
    with warnings.catch_warnings(action="ignore"):  # A part may end up empty.
        means, parts = kmeans2(points, _spread(points, count), iter=8, minit="matrix", check_finite=False)
    centres = merged(means * np.bincount(parts, minlength=count)[:, None].astype(np.float32))
    cosines = points @ centres.T
    nearest = np.where(cosines.max(1) >= BELONGS, cosines.argmax(1), -1)
    groups = [np.flatnonzero(nearest == number) for number in range(len(centres))]
    return sorted((group for group in groups if len(group)), key=len, reverse=True)


def _spread(points: np.ndarray, count: int) -> np.ndarray:
    """The starts of k-means++. SciPy's own take longer than all the rest."""
    rng, chosen, distances = np.random.default_rng(0), [], np.ones(len(points))
    for _ in range(count):
        chosen.append(points[rng.choice(len(points), p=distances / distances.sum())])
        distances = np.minimum(distances, 1 - points @ chosen[-1]).clip(min=1e-9)
    return np.array(chosen)


def merged(sums: np.ndarray) -> np.ndarray:
    """The centres that are left when the two nearest groups, given as sums of points, are merged again and again."""
    sums = sums[sums.any(1)]
    centres = unit(sums)
    cosines = centres @ centres.T - 2 * np.eye(len(sums), dtype=np.float32)
    while cosines.max() >= SAME:
        kept, gone = np.unravel_index(cosines.argmax(), cosines.shape)
        sums[kept] += sums[gone]
        centres[kept], centres[gone] = unit(sums[kept]), 0
        cosines[kept] = cosines[:, kept] = centres @ centres[kept]
        cosines[gone] = cosines[:, gone] = cosines[kept, kept] = 0
    return centres[centres.any(1)]


def standing_for(points: np.ndarray, centre: np.ndarray, count: int) -> list[int]:
    """Up to `count` of the points, each chosen to bring their mean nearest to `centre`."""
    chosen: list[int] = []
    total = np.zeros_like(centre)
    for _ in range(min(count, len(points))):
        fits = unit(points + total) @ centre
        fits[chosen] = -np.inf
        chosen.append(int(fits.argmax()))
        total += points[chosen[-1]]
    return chosen
