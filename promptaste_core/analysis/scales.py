"""Working out a rating's scale: its ends, its codes for no answer, its direction, and whether a file has two.

The reviews' tone settles only these. It never changes one review's rating against another's on the same scale.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import pearsonr

from promptaste.reviews.vocabulary import PATTERNS
from promptaste.schemas.errors import PromptasteError
from promptaste.statistics.groups import Grouping

TOPS = (1, 5, 10, 100)
RARER_TOPS = (2, 3, 4, 6, 7, 20)
MANY = 30
"""Ratings among which the ends of the scale are expected to occur."""
SURE = 0.001
"""The chance of an error in finding a scale reversed, or a group to be on another."""
ODDS_OF_A_CODE = {(0, 5): 2.0, (6, 6): -2.0, (11, 11): 2.0}
"""Log odds before the tone is heard, by a value at one end and the highest value. Few scales run from 0 to 5."""
USUAL_ODDS = -4.0


class Scale(NamedTuple):
    worst: float
    best: float

    @classmethod
    def read(cls, text: str) -> "Scale":
        match = re.fullmatch(r"\s*([-+]?\d{1,4}(?:\.\d+)?)\s*\.\.\s*([-+]?\d{1,4}(?:\.\d+)?)\s*", str(text))
        if not match or float(match[1]) == float(match[2]):
            raise PromptasteError(f"The rating scale must be the worst rating and the best, as in 1..5, not {text!r}.")
        return cls(float(match[1]), float(match[2]))

    def __str__(self) -> str:
        return f"{min(self):g} to {max(self):g}"


class Ratings(NamedTuple):
    values: np.ndarray
    """Each review's, or NaN. Higher is better."""
    scale: Scale | None
    notices: list[str]


def on_stated_scale(numbers: np.ndarray, scale: Scale) -> Ratings:
    outside = (numbers < min(scale)) | (numbers > max(scale))
    notices = [_none_notice(numbers[outside], f"are outside {scale}")] if outside.any() else []
    ratings = Ratings(np.where(outside, np.nan, numbers), scale, notices)
    return _reversed(ratings, f"{scale.best:g} is the best rating") if scale.best < scale.worst else ratings


def on_found_scale(numbers: np.ndarray, tones: np.ndarray, sources: Sequence[Grouping], top: float | None) -> Ratings:
    """`tones` run from -1 to 1. Each of `sources` may part reviews that were rated on different scales."""
    codes = np.isin(numbers, _codes(numbers[np.isfinite(numbers)], tones[np.isfinite(numbers)]))
    notices = [_none_notice(numbers[codes], "seem to be codes for no answer")] if codes.any() else []
    values = np.where(codes, np.nan, numbers)
    if not (rated := np.isfinite(values)).any():
        return Ratings(values, None, notices)
    pleased = rated & (tones == 1)
    for source in sources:
        values, said = _brought_together(values, pleased, source)
        notices += said
    if _has_two_peaks(values[pleased]) or (top and values[rated].max() > top):
        notice = (
            "No rating is used. The ratings seem to be on two scales, and no column says which is whose. "
            "Name such a column with --by, or state the scale with --rating-scale."
        )
        return Ratings(np.full(len(values), np.nan), None, [notice])
    ratings = Ratings(values, _ends(values[rated], top), notices)
    if _runs_against(values[rated], tones[rated]):
        return _reversed(ratings, f"By the reviews' words, {values[rated].min():g} seems to be the best rating")
    return ratings


def _none_notice(numbers: np.ndarray, why: str) -> str:
    listed = ", ".join(f"{number:g}" for number in np.unique(numbers)[:5])
    return f"Ratings that {why} ({listed}), and count as none: {len(numbers):,}."


def _reversed(ratings: Ratings, why: str) -> Ratings:
    assert ratings.scale
    notice = f"{why}. The scale is turned round, so that {max(ratings.scale):g} is best in every figure."
    return Ratings(sum(ratings.scale) - ratings.values, ratings.scale, [*ratings.notices, notice])


def _codes(numbers: np.ndarray, tones: np.ndarray) -> list[float]:
    """Values that lie apart from the scale, or at one end of it without the tone of that end."""
    is_usual = np.isin(numbers, [n for n in np.unique(numbers) if PATTERNS["code"].fullmatch(f"{n:g}")])
    highest = numbers[~is_usual].max(initial=0)
    codes = np.unique(numbers[is_usual & (np.abs(numbers) > (10 if highest <= 10 else 100))]).tolist()
    if highest <= 5 and len(numbers) >= MANY:
        codes += [8, 9, -7, -8, -9]
    scores = numbers[~np.isin(numbers, codes)]
    # A scale that goes below zero goes about as far above it.
    if len(scores) and scores.max() > -2 * scores.min() > 0:
        codes += np.unique(scores[scores < 0]).tolist()
    kept = ~np.isin(numbers, codes)
    if len(np.unique(numbers[kept])) > 2 and numbers[kept].min() >= 0:
        codes += [end for end in (0, 6, 11) if _is_code_at_an_end(end, numbers[kept], tones[kept])]
    return codes


def _is_code_at_an_end(end: int, numbers: np.ndarray, tones: np.ndarray) -> bool:
    """Those who gave no rating write as everyone does. Those who gave the lowest write as their neighbours do."""
    own, highest = numbers == end, numbers.max()
    if not own.any() or end not in (0, highest) or highest <= 1:
        return False
    distances = np.abs(numbers[~own] - end)
    neighbours = tones[~own][distances <= distances.min() + np.ptp(distances) / 3]
    as_score, as_code = ((tones[own].mean() - others.mean()) ** 2 for others in (neighbours, tones[~own]))
    evidence = min(own.sum(), len(neighbours)) * (as_score - as_code) / (2 * max(tones.var(), 0.1))
    return bool(evidence + ODDS_OF_A_CODE.get((end, highest), USUAL_ODDS) > 0)


def _top(highest: float) -> int:
    return next((top for top in TOPS[1:] if highest <= top), TOPS[-1])


def _brought_together(values: np.ndarray, pleased: np.ndarray, source: Grouping) -> tuple[np.ndarray, list[str]]:
    """A group is on a smaller scale if even its pleased reviewers never rate above that scale's top."""
    highest = np.full(len(source.names), np.nan)
    np.fmax.at(highest, source.codes, values)
    tops, largest = np.array([_top(value) for value in highest]), _top(np.nanmax(highest))
    if np.nanmax(highest) <= 0.7 * largest:
        return values, []
    others, counts = values[pleased & (tops[source.codes] == largest)], source.count(np.flatnonzero(pleased))
    chances = np.array([((others <= top).sum() + 1) / (len(others) + 2) for top in tops]) ** counts
    smaller = np.flatnonzero((tops < largest) & (chances < SURE / len(tops)))
    if not len(smaller):
        return values, []
    common = tops[smaller].min()
    scales = "; ".join(
        f"{source.titles[code][:40]} out of {tops[code]}" for code in np.flatnonzero(np.isfinite(highest))[:6]
    )
    notice = f"The scale differs by {source.column!r} ({scales}). All ratings are brought to a scale out of {common}."
    return values * common / tops[source.codes], [notice]


def _has_two_peaks(pleased: np.ndarray) -> bool:
    """Pleased reviewers crowd at the top of their scale, so a crowd halfway up with a gap above it is another's top."""
    for top in TOPS[1:-1]:
        crowd = int(((pleased >= 0.8 * top) & (pleased <= top)).sum())
        gap, above = int(((pleased > top) & (pleased <= 1.4 * top)).sum()), int((pleased > 1.4 * top).sum())
        is_crowd = crowd >= max(8, 0.1 * len(pleased), 3 * gap) and above >= max(8, 0.1 * len(pleased))
        if is_crowd and _top(pleased.max()) > top:
            return True
    return False


def _ends(values: np.ndarray, top: float | None) -> Scale:
    lowest, highest = math.floor(values.min()), math.ceil(values.max())
    if lowest < 0:
        return Scale(-max(-lowest, highest), max(-lowest, highest))
    is_seen = (highest in RARER_TOPS and len(values) >= MANY and lowest < highest) or (lowest, highest) == (0, 1)
    best = top or (highest if is_seen else _top(highest))
    return Scale(0 if best == 100 else min(lowest, 1), best)


def _runs_against(values: np.ndarray, tones: np.ndarray) -> bool:
    if len(values) < 8 or not np.ptp(values) or not np.ptp(tones):
        return False
    correlation, chance = pearsonr(values, tones, alternative="less")
    return bool(chance < SURE and correlation < -0.2)
