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
    features: np.ndarray
    """`[words, weights]`, in the order of the fields of `Weights`."""


def evidence_of(owned: Runs, chances: Chances) -> Evidence:
    windows, places = rows_and_places(owned.stops - owned.firsts)
    words = owned.firsts[windows] + places
    polarities = chances.polarities(windows, words)
    best = polarities.max(0).astype(float).clip(1 - SUREST, SUREST)
    features = [np.ones(len(words)), np.log(best / (1 - best))]
    for parts in (owned.texts[windows], windows):
        negative, positive = (np.bincount(parts, polarities[side])[parts] for side in (NEGATIVE, POSITIVE))
        tone = (positive - negative) / (negative + positive + NEUTRAL_OPINIONS)
        features += [(-tone).clip(min=0), tone.clip(min=0)]
    return Evidence(windows, words, polarities.argmax(0), best, np.column_stack(features))


def odds_factors(evidence: Evidence, policy: Policy) -> np.ndarray:
    """What the policy multiplies each word's odds by."""
    by_polarity = np.array([_vector(Weights())] * len(POLARITIES))
    by_polarity[NEGATIVE], by_polarity[POSITIVE] = _vector(policy.complaint), _vector(policy.praise)
    changes = (by_polarity - _vector(Weights()))[evidence.polarities]
    return np.exp((evidence.features * changes).sum(1)) * (evidence.chances >= policy.least_chance)


def _vector(weights: Weights) -> list[float]:
    return [weight for _, weight in weights]
