"""Differences between groups, and changes in time, that are beyond chance."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtr
from scipy.stats import hypergeom

from promptaste.statistics.discoveries import RISK, adjusted
from promptaste.statistics.groups import NOWHERE, Grouping, Subject
from promptaste.statistics.strata import CHANCE, Contrast, Lengths, explanations

FEWEST = 5
"""Reviews on a subject that a test needs. Fewer could show little, and would take a share of the risk."""
FEWEST_FOR_SLOPE = 20
Z = 1.96


class Share(NamedTuple):
    reviews: int
    of_reviews: int


class Flag(NamedTuple):
    kind: Literal["higher", "rose", "fell", "peaked"]
    grouping: Grouping
    first: int
    last: int
    """The group, or the run of periods, that stands out."""
    subject: Subject
    share: Share
    rest: Share
    """Of the other groups or periods."""
    p: float
    """Allowing for all the comparisons of its kind."""
    explained_by: str = ""
    """Where the difference does not hold of like reviews: `LENGTH`, or the column whose mix of groups changed."""

    def sides(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each review, whether it is on the side with the higher share, and whether it is on the other."""
        codes = self.grouping.codes
        inside = (self.first <= codes) & (codes <= self.last)
        rest = ~inside & ~np.isin(codes, [NOWHERE, *self.grouping.blanks])
        return (rest, inside) if self.kind == "fell" else (inside, rest)


def wilson(count: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    centre = (count + Z**2 / 2) / (total + Z**2)
    margin = Z * math.sqrt(count * (total - count) / total + Z**2 / 4) / (total + Z**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def higher_groups(groupings: Sequence[Grouping], subjects: Mapping[Subject, np.ndarray]) -> list[Flag]:
    """Fisher's exact test of each group against the others, clearest first. `subjects` gives each one's reviews."""
    tested = {subject: reviews for subject, reviews in subjects.items() if len(reviews) >= FEWEST}
    flags = []
    for grouping in groupings:
        named = np.delete(np.arange(len(grouping.names)), grouping.blanks)
        total, groups = grouping.sizes[named].sum(), named[grouping.sizes[named] >= FEWEST]
        for subject, reviews in tested.items():
            counted = grouping.count(reviews)
            found, counts, sizes = counted[named].sum(), counted[groups], grouping.sizes[groups]
            chances = hypergeom.sf(counts - 1, total, found, sizes)
            for group, count, size, chance in zip(*(row.tolist() for row in (groups, counts, sizes, chances))):
                flags.append(
                    Flag("higher", grouping, group, group, subject, *_shares(count, size, found, total), chance)
                )
    return _beyond_chance(flags)


def changes(periods: Grouping, subjects: Mapping[Subject, np.ndarray]) -> list[Flag]:
    """At most one a subject, clearest first."""
    counted = {subject: periods.count(reviews) for subject, reviews in subjects.items()}
    tested = {subject: counts for subject, counts in counted.items() if counts.sum() >= FEWEST}
    flags = (_change(periods, subject, counts) for subject, counts in tested.items())
    return _beyond_chance(list(filter(None, flags)))


def like_for_like(
    flags: Sequence[Flag], subjects: Mapping[Subject, np.ndarray], lengths: Lengths, mixes: Sequence[Grouping] = ()
) -> tuple[list[Flag], list[Flag]]:
    """The flags that hold among reviews of like length and within each of the `mixes`, and those that these explain."""
    reasons = explanations((Contrast(subjects[flag.subject], *flag.sides(), flag.p) for flag in flags), lengths, mixes)
    explained = [
        flag._replace(explained_by=reason) for flag, reason in zip(flags, reasons) if reason not in ("", CHANCE)
    ]
    return [flag for flag, reason in zip(flags, reasons) if not reason], explained


def _beyond_chance(flags: Sequence[Flag]) -> list[Flag]:
    chances = adjusted([flag.p for flag in flags]).tolist()
    ranked = sorted(zip(flags, chances), key=lambda pair: pair[0].p)
    return [flag._replace(p=chance) for flag, chance in ranked if chance < RISK]


def _change(periods: Grouping, subject: Subject, counts: np.ndarray) -> Flag | None:
    """Half the risk goes to a steady slope. The other half goes to a step at any period, or a peak in any one."""
    sizes, end = periods.sizes, len(counts) - 1
    total, found = int(sizes.sum()), int(counts.sum())
    starts = [int(start) for start in np.flatnonzero(sizes)]
    runs: list[tuple[Literal["rose", "fell", "peaked"], int, int]] = []
    for start in starts:
        if FEWEST <= sizes[start:].sum() <= total - FEWEST:
            runs += [("rose", start, end), ("fell", start, end)]
        if sizes[start] >= FEWEST and starts[0] < start < end:
            runs.append(("peaked", start, start))
    if not runs:
        return None
    hits, within = (np.array([values[a : b + 1].sum() for _, a, b in runs]) for values in (counts, sizes))
    falls = np.array([kind == "fell" for kind, _, _ in runs])
    chances = np.where(falls, hypergeom.cdf(hits, total, found, within), hypergeom.sf(hits - 1, total, found, within))
    best = int(chances.argmin())
    chance = min(len(runs) * chances[best], _slope_chance(counts, sizes))
    kind, first, last = runs[best]
    shares = _shares(hits[best], within[best], found, total)
    return Flag(kind, periods, first, last, subject, *shares, float(2 * chance))


def _slope_chance(counts: np.ndarray, sizes: np.ndarray) -> float:
    """The Cochran-Armitage test, with time as the reviews' rank, so that a few early ones do not rule it."""
    total, found = sizes.sum(), counts.sum()
    if min(found, total - found) < FEWEST_FOR_SLOPE:
        return 1.0
    time = sizes.cumsum() - sizes / 2 - total / 2
    spread = np.sqrt(found / total * (1 - found / total) * (sizes @ time**2))
    return float(2 * ndtr(-abs(counts @ time) / spread))


def _shares(hits: int, within: int, found: int, total: int) -> tuple[Share, Share]:
    return Share(int(hits), int(within)), Share(int(found - hits), int(total - within))
