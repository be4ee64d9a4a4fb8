"""Allowing for many tests at once."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import false_discovery_control

RISK = 0.025
"""The share of false flags that is expected at most: among costs, among groups, and again among trends."""


def adjusted(chances: ArrayLike) -> np.ndarray:
    """Benjamini and Hochberg's adjusted p-values. Where nothing is real, a flag under `RISK` has that chance."""
    return np.atleast_1d(false_discovery_control(np.clip(np.asarray(chances, float), 0, 1)))
