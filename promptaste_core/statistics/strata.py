"""Comparing like with like: whether a difference holds among reviews of one length, or of one group."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr
from scipy.stats import hypergeom

from promptaste.statistics.discoveries import RISK
from promptaste.statistics.groups import Grouping

LENGTH, CHANCE = "(length)", "(chance)"
LENGTH_STEP = 1.25
"""Reviews are of like length within this ratio."""
SAME_LENGTH = 0.05
"""In mean log words."""
LEAST_PART = 0.05
"""Of a difference, which the sides' different mixes of strata would give by themselves."""
NORMAL_FROM = 25
"""The variance from which a sum of hypergeometric counts is taken as normal."""


class Contrast(NamedTuple):
    """A difference between plain shares that is beyond chance."""

    reviews: np.ndarray
    """The positions of those on its subject."""
    higher: np.ndarray
    lower: np.ndarray
    """Of each review, whether it is on that side."""
    p: float
    """Allowing for all the comparisons of its kind."""


class Lengths(NamedTuple):
    """Of each review, in words."""

    whole: np.ndarray
    besides_complaints: np.ndarray
    """A complaint makes its own review longer, so only the rest shows whether some people just write more."""


class _Evidence(NamedTuple):
    plain: float
    """The chance of so large a difference."""
    within: dict[str, float]
    """The same within each kind of stratum."""
    allowance: float
    """The factor by which its `p` allowed for other comparisons."""

    def explanation(self, tested: int) -> str:
        # A difference was picked from many for being large, so it must clear the same bar again, not a plain test's.
        if all(chance * max(self.allowance, tested) < RISK for chance in self.within.values()):
            return ""
        # One that only just stood out can fail without the strata being the cause. They are if half its evidence goes.
        return next((name for name, chance in self.within.items() if chance >= min(RISK, self.plain**0.5)), CHANCE)


def explanations(contrasts: Iterable[Contrast], lengths: Lengths, mixes: Sequence[Grouping] = ()) -> list[str]:
    """For each difference, what may explain it: `LENGTH`, the column of one of the `mixes`, `CHANCE`, or nothing."""
    found = [_evidence(contrast, lengths, mixes) for contrast in contrasts]
    tested = sum(bool(evidence.within) for evidence in found)
    return [evidence.explanation(tested) for evidence in found]


def _evidence(contrast: Contrast, lengths: Lengths, mixes: Sequence[Grouping]) -> _Evidence:
    reviews, higher, lower, p = contrast
    has, compared = np.isin(np.arange(len(higher)), reviews), higher | lower

    def gap(values: np.ndarray) -> float:
        return float(values[higher].mean() - values[lower].mean())

    def accounts_for_some(strata: np.ndarray) -> bool:
        sizes, found = (np.bincount(strata, weights) for weights in (compared, has & compared))
        return gap((found / sizes.clip(min=1))[strata]) >= LEAST_PART * gap(has)

    def chance(strata: np.ndarray) -> float:
        return stratified_chance(has[compared], higher[compared], strata[compared])

    # Strata cost some power, so those that cannot account for the difference are not used.
    chances, bands = {}, np.zeros(len(has), int)
    plain = max(chance(bands), 1e-300)
    by_length = (np.log1p(lengths.whole) / np.log(LENGTH_STEP)).astype(int)
    if gap(np.log1p(lengths.besides_complaints)) > SAME_LENGTH and accounts_for_some(by_length):
        chances[LENGTH], bands = chance(by_length), by_length
    for mix in mixes:
        if accounts_for_some(mix.codes):
            chances[mix.column] = chance(bands * len(mix.names) + mix.codes)
    return _Evidence(plain, chances, p / plain)


def stratified_chance(has: np.ndarray, inside: np.ndarray, strata: np.ndarray) -> float:
    """Fisher's test within strata, or Mantel and Haenszel's for large counts: that so many who `has` are `inside`."""
    codes = np.unique(strata, return_inverse=True)[1]
    counts = np.array([np.bincount(codes, weights) for weights in (None, has, inside, has & inside)], float)
    total, found, size, _ = counts
    # A stratum with one side only, or one outcome, says nothing.
    total, found, size, hits = counts[:, (found > 0) & (found < total) & (size > 0) & (size < total)]
    variance = np.sum(found * (total - found) * size * (total - size) / (total**2 * (total - 1)))
    if len(total) == 1:
        return float(hypergeom.sf(hits[0] - 1, total[0], found[0], size[0]))
    if variance >= NORMAL_FROM:
        return float(ndtr((np.sum(found * size / total) - hits.sum() + 0.5) / np.sqrt(variance)))
    chances = np.ones(1)
    for n, k, m in zip(total, found, size):
        chances = np.convolve(chances, hypergeom.pmf(np.arange(min(k, m) + 1), n, k, m))
    return float(chances[int(hits.sum()) :].sum())
