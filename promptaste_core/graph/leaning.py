"""Complaints are harder to find than praise, and good words in an unhappy review are often none."""

from typing import Any, NamedTuple

import numpy as np

from promptaste.graph.chances import Chances
from promptaste.ragged import rows_and_places
from promptaste.schemas.graph import NEGATIVE, POSITIVE
from promptaste.text.table import Runs

TONE_WEIGHT = 4.0
"""The log odds that praise loses in a wholly negative review."""
NEUTRAL_OPINIONS = 2
"""Every text counts as having this many more, so that one or two opinions set no strong tone."""


class Leaning(NamedTuple):
    complaint_odds: float = 1.0
    """The factor on the odds of a negative remark."""
    tone_weight: float = 0.0

    @classmethod
    def towards_complaints(cls, complaint_threshold: float, threshold: float) -> "Leaning":
        """A complaint of the chance `complaint_threshold` gets the score `threshold`."""
        odds = threshold * (1 - complaint_threshold) / (complaint_threshold * max(1 - threshold, 1e-6))
        return cls(odds, TONE_WEIGHT)

    def praise_odds(self, owned: Runs, chances: Chances) -> np.ndarray:
        """For each window, the factor on the odds of praise. The network read it without the rest of its review."""
        windows, places = rows_and_places(owned.stops - owned.firsts)
        polarities = chances.polarities(windows, owned.firsts[windows] + places)
        negative, positive = (
            np.bincount(owned.texts[windows], polarities[side], minlength=owned.texts.max() + 1)
            for side in (NEGATIVE, POSITIVE)
        )
        unhappiness = (negative - positive).clip(min=0) / (negative + positive + NEUTRAL_OPINIONS)
        return np.exp(-self.tone_weight * unhappiness)[owned.texts]


def with_odds(chance: Any, factor: Any) -> Any:
    return chance * factor / (chance * factor + 1 - chance)
