"""Comparing like with like: whether a difference holds among reviews of one length, or of one group."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr
from scipy.stats import hypergeom

from promptaste.statistics.discoveries import RISK, adjusted
from promptaste.statistics.groups import Grouping

LENGTH = "(length)"
LENGTH_STEP = 1.25
"""Reviews are of like length within this ratio."""
SAME_LENGTH = 0.05
"""In mean log words. Sides that differ by less are not compared by length, which would only lose power."""
NORMAL_FROM = 25
"""The variance from which a sum of hypergeometric counts is taken as normal."""

Contrast = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The positions of the reviews on a subject; then, of each review, whether it is on the side with the higher share, and
whether it is on the other."""


class Lengths(NamedTuple):
    """Of each review, in words."""

    whole: np.ndarray
    besides_complaints: np.ndarray
    """A complaint makes its own review longer, so only the rest shows whether some people just write more."""


def explanations(contrasts: Iterable[Contrast], lengths: Lengths, mixes: Sequence[Grouping] = ()) -> list[str]:
    """For each difference, what leaves it within chance: `LENGTH`, the column of one of the `mixes`, or nothing.

    These differences have passed a test already, so they share the risk only with each other.
    """
    tests = [list(_tests(contrast, lengths, mixes)) for contrast in contrasts]
    worst = {place: max(chance for _, chance in own) for place, own in enumerate(tests) if own}
    found = [""] * len(tests)
    for (place, chance), shared in zip(worst.items(), adjusted(list(worst.values()))):
        if shared >= RISK:
            found[place] = next(name for name, own in tests[place] if own >= min(chance, RISK))
    return found


def _tests(contrast: Contrast, lengths: Lengths, mixes: Sequence[Grouping]) -> Iterator[tuple[str, float]]:
    reviews, higher, lower = contrast
    has = np.zeros(len(higher), bool)
    has[reviews] = True
    compared, bands = higher | lower, np.zeros(len(has), int)
    logs = np.log1p(lengths.besides_complaints)
    if logs[higher].mean() - logs[lower].mean() > SAME_LENGTH:
        bands = (np.log1p(lengths.whole) / np.log(LENGTH_STEP)).astype(int)
        yield LENGTH, stratified_chance(has[compared], higher[compared], bands[compared])
    for mix in mixes:
        strata = bands * len(mix.names) + mix.codes
        yield mix.column, stratified_chance(has[compared], higher[compared], strata[compared])


def stratified_chance(has: np.ndarray, inside: np.ndarray, strata: np.ndarray) -> float:
    """Fisher's test within strata, or Mantel and Haenszel's for large counts: that so many who `has` are `inside`."""
    codes = np.unique(strata, return_inverse=True)[1]
    counts = np.array([np.bincount(codes, weights) for weights in (None, has, inside, has & inside)], float)
    total, found, size, _ = counts
    # A stratum with one side only, or one outcome, says nothing.
    total, found, size, hits = counts[:, (found > 0) & (found < total) & (size > 0) & (size < total)]
    variance = np.sum(found * (total - found) * size * (total - size) / (total**2 * (total - 1)))
    if variance >= NORMAL_FROM:
        return float(ndtr((np.sum(found * size / total) - hits.sum() + 0.5) / np.sqrt(variance)))
    chances = np.ones(1)
    for n, k, m in zip(total, found, size):
        chances = np.convolve(chances, hypergeom.pmf(np.arange(min(k, m) + 1), n, k, m))
    return float(chances[int(hits.sum()) :].sum())
