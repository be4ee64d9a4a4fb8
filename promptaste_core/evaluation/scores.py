"""Precision, recall and F1 of predicted triplets."""

from collections.abc import Callable, Sequence

from promptaste.matching import Predictions, match
from promptaste.schemas.scores import Evaluation, Score
from promptaste.schemas.triplets import POLARITIES, Example, Finding


def overlap(gold: Sequence[Example], predictions: Predictions) -> Score:
    """A triplet counts if one on the other side has its polarity, and overlaps both its aspect and its opinion."""

    def matched(some: Predictions, others: Predictions) -> list[bool]:
        return [
            any(t.polarity == o.polarity and t.overlaps(o) for o in row) for ts, row in zip(some, others) for t in ts
        ]

    expected = [example.triplets for example in gold]
    correct, found = matched(predictions, expected), matched(expected, predictions)
    return Score.of(sum(correct), len(correct), sum(found), len(found))


def _is_simple(triplet: Finding) -> bool:
    return triplet.polarity != "NEU" and len(triplet.aspect.text.split()) == len(triplet.opinion.text.split()) == 1


def evaluate(name: str, gold: Sequence[Example], predictions: Predictions) -> Evaluation:
    """Every measure. The paper's single-word subset has two readings: dropping triplets, or dropping sentences."""
    simple = [i for i, example in enumerate(gold) if example.triplets and all(map(_is_simple, example.triplets))]
    scores: dict[str, Score] = {
        "triplet": match(gold, predictions),
        **{str(polarity): match(gold, predictions, keep=_has(polarity)) for polarity in POLARITIES},
        "aspect": match(gold, predictions, key=lambda t: t.aspect),
        "opinion": match(gold, predictions, key=lambda t: t.opinion),
        "pair": match(gold, predictions, key=lambda t: (t.aspect, t.opinion)),
        "overlap": overlap(gold, predictions),
        "single-word triplets": match(gold, predictions, keep=_is_simple),
        "single-word sentences": match([gold[i] for i in simple], [predictions[i] for i in simple]),
    }
    return Evaluation(gold=name, texts=len(gold), scores=scores)


def _has(polarity: str) -> Callable[[Finding], bool]:
    return lambda triplet: triplet.polarity == polarity
