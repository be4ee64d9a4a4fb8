"""What has changed since the last run, from the tally that it left in the issue file."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from promptaste.analysis.findings import CountedReview, lengths_of
from promptaste.schemas.issues import Tally
from promptaste.statistics.comparisons import Share
from promptaste.statistics.discoveries import RISK, adjusted
from promptaste.statistics.groups import Grouping
from promptaste.statistics.strata import Contrast, explanations

EXPECTED_TO_BE_GONE = 5
"""An issue is gone if the new reviews have none of it, where its old share would give this many."""
TYPICAL = 0.5
"""The share of the last run's reviews that an export must still hold, for them to be counted again."""


class Change(NamedTuple):
    issue: str
    before: Share
    since: Share


class Since(NamedTuple):
    day: date
    reviews: int
    """Those that the last run did not have."""
    new: list[Change]
    rising: list[Change]
    gone: list[Change]
    unnoticed: int
    """Issues that are listed for the first time, though they are not new to the reviews."""


def tally(reviews: Sequence[CountedReview], last_day: date | None, issues: Mapping[str, np.ndarray]) -> Tally:
    """`issues` gives each one's reviews."""
    counts = {issue: len(positions) for issue, positions in issues.items()}
    return Tally(day=date.today(), reviews=len(reviews), checksum=_checksum(reviews), last_day=last_day, counts=counts)


def _checksum(reviews: Sequence[CountedReview]) -> str:
    """The same in any order."""
    return f"{sum(zlib.crc32(repr((list(r.texts.values()), r.day)).encode()) for r in reviews):x}"


def _added(before: Tally, reviews: Sequence[CountedReview]) -> np.ndarray:
    """Whether each review came since: by its place where the export has grown at one end, and else by its date."""
    places = np.arange(len(reviews))
    for added in (places >= before.reviews, places < len(reviews) - before.reviews):
        if _checksum([review for review, is_added in zip(reviews, added) if not is_added]) == before.checksum:
            return added
    later = np.array([bool(r.day and before.last_day and r.day > before.last_day) for r in reviews], bool)
    return later if later.any() else np.ones(len(reviews), bool)


def since(
    before: Tally,
    reviews: Sequence[CountedReview],
    issues: Mapping[str, np.ndarray],
    merged: Mapping[str, str],
    mixes: Sequence[Grouping],
) -> Since:
    added, counted = _added(before, reviews), Counter[str]()
    for issue, count in before.counts.items():
        counted[merged.get(issue, issue)] += count
    size, held = int(added.sum()), int((~added).sum())
    changes = []
    for issue, positions in issues.items():
        earlier = Share(min(counted[issue], before.reviews), before.reviews)
        if held >= TYPICAL * before.reviews or (held and issue not in counted):
            earlier = Share(int((~added[positions]).sum()), held)
        changes.append(Change(issue, earlier, Share(int(added[positions].sum()), size)))
    changes.sort(key=lambda change: (-change.since.reviews, -change.before.reviews, change.issue))
    higher = {change: chance for change, chance in zip(changes, adjusted(list(map(_chance, changes)))) if chance < RISK}
    if held >= TYPICAL * before.reviews:
        reasons = explanations(
            (Contrast(issues[change.issue], added, ~added, p) for change, p in higher.items()),
            lengths_of(reviews),
            mixes,
        )
        higher = {change: p for (change, p), reason in zip(higher.items(), reasons) if not reason}
    new = [c for c in changes if c.issue not in counted and (c in higher or (c.since.reviews and not c.before.reviews))]
    rising = [change for change in higher if change.issue in counted]
    gone = [change for change in changes if change.issue in counted and _is_gone(change)]
    return Since(before.day, size, new, rising, gone, len(issues.keys() - counted.keys()) - len(new))


def _chance(change: Change) -> float:
    """Fisher's exact test of a rise."""
    _, old, new = change
    everyone = old.of_reviews + new.of_reviews
    return float(hypergeom.sf(new.reviews - 1, everyone, old.reviews + new.reviews, new.of_reviews))


def _is_gone(change: Change) -> bool:
    _, old, new = change
    return not new.reviews and old.reviews * new.of_reviews >= EXPECTED_TO_BE_GONE * old.of_reviews > 0
