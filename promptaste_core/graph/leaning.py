"""How readily a negative opinion counts as a complaint, given the rest of its review."""

from typing import NamedTuple

import numpy as np

from promptaste.graph.chances import Chances
from promptaste.ragged import rows_and_places
from promptaste.schemas.graph import NEGATIVE
from promptaste.schemas.triplets import POLARITIES
from promptaste.text.table import Runs

TONE_WEIGHT = 2.5
"""The log odds that a wholly negative review adds, and a wholly positive one takes away."""
NEUTRAL_OPINIONS = 2
"""Every text counts as having this many more, so that one or two opinions set no strong tone."""


class Leaning(NamedTuple):
    """The network reads a sentence alone. A doubtful remark is likelier a complaint among other complaints."""

    odds: float = 1.0
    tone_weight: float = 0.0

    @classmethod
    def towards_complaints(cls, complaint_threshold: float, threshold: float) -> "Leaning":
        """In a review of even tone, a complaint of the chance `complaint_threshold` gets the score `threshold`."""
        odds = threshold * (1 - complaint_threshold) / (complaint_threshold * max(1 - threshold, 1e-6))
        return cls(odds, TONE_WEIGHT)

    def odds_by_window(self, owned: Runs, chances: Chances) -> np.ndarray:
        windows, places = rows_and_places(owned.stops - owned.firsts)
        polarities = chances.polarities(windows, owned.firsts[windows] + places)
        negative, positive = (
            np.bincount(owned.texts[windows], polarities[side], minlength=owned.texts.max() + 1)
            for side in (NEGATIVE, POLARITIES.index("POS"))
        )
        tones = (negative - positive) / (negative + positive + NEUTRAL_OPINIONS)
        return self.odds * np.exp(self.tone_weight * tones)[owned.texts]
