"""Each word's score as an opinion: the network's chance, weighed with the tone of its sentence and its review."""

from typing import NamedTuple

import numpy as np

from promptaste.graph.chances import Chances
from promptaste.ragged import rows_and_places
from promptaste.schemas.graph import NEGATIVE, POSITIVE
from promptaste.schemas.model import Policy, Weights
from promptaste.schemas.triplets import POLARITIES
from promptaste.text.segmenting import Runs

NEUTRAL_OPINIONS = 2
"""Every text counts as having this many more, so that one or two opinions set no strong tone."""
SUREST = 1 - 1e-6


class Evidence(NamedTuple):
    """An item for each word that a window answers for."""

    windows: np.ndarray
    words: np.ndarray
    polarities: np.ndarray
    chances: np.ndarray
    """That it is an opinion of its polarity."""
    tones: np.ndarray
    """`[words, 4]`: how unhappy and how happy its review is, and then its sentence."""


def evidence_of(owned: Runs, chances: Chances) -> Evidence:
    windows, places = rows_and_places(owned.stops - owned.firsts)
    words = owned.firsts[windows] + places
    polarities = chances.polarities(windows, words)
    tones = []
    for parts in (owned.texts[windows], windows):
        negative, positive = (np.bincount(parts, polarities[side])[parts] for side in (NEGATIVE, POSITIVE))
        tone = (positive - negative) / (negative + positive + NEUTRAL_OPINIONS)
        tones += [(-tone).clip(min=0), tone.clip(min=0)]
    return Evidence(windows, words, polarities.argmax(0), polarities.max(0).astype(float), np.column_stack(tones))


def scores_of(chances: np.ndarray, rows: np.ndarray | slice, evidence: Evidence, policy: Policy) -> np.ndarray:
    """The scores of `chances` that belong to those `rows` of the evidence."""
    by_polarity = np.array([_vector(Weights())] * len(POLARITIES))
    by_polarity[NEGATIVE], by_polarity[POSITIVE] = _vector(policy.complaint), _vector(policy.praise)
    log_odds = (features_of(chances, evidence.tones[rows]) * by_polarity[evidence.polarities[rows]]).sum(1)
    return (chances >= policy.least_chance) / (1 + np.exp(-log_odds.clip(-50, 50)))


def features_of(chances: np.ndarray, tones: np.ndarray) -> np.ndarray:
    """`[chances, weights]`, in the order of the fields of `Weights`."""
    chances = chances.clip(1 - SUREST, SUREST)
    return np.column_stack([np.ones(len(chances)), np.log(chances / (1 - chances)), tones])


def _vector(weights: Weights) -> list[float]:
    return [weight for _, weight in weights]
