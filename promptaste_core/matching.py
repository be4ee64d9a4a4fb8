"""Exact matches between expected and predicted triplets."""

from collections.abc import Callable, Hashable, Sequence

from promptaste.schemas.scores import Score
from promptaste.schemas.triplets import Example, Finding

Predictions = Sequence[Sequence[Finding]]


def _exact(triplet: Finding) -> Hashable:
    return triplet.aspect, triplet.opinion, triplet.polarity


def match(
    gold: Sequence[Example],
    predictions: Predictions,
    key: Callable[[Finding], Hashable] = _exact,
    keep: Callable[[Finding], bool] = lambda _: True,
) -> Score:
    expected = {(i, key(t)) for i, example in enumerate(gold) for t in example.triplets if keep(t)}
    predicted = {(i, key(t)) for i, triplets in enumerate(predictions) for t in triplets if keep(t)}
    correct = len(expected & predicted)
    return Score.of(correct, len(predicted), correct, len(expected))
