"""Edge probabilities back to triplets and remarks."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from promptaste.schemas.graph import ANCHORS, Label
from promptaste.schemas.triplets import POLARITIES, Labelled, Remark, Span, Triplet
from promptaste.text.english import word_list
from promptaste.text.words import Word, span_of

BOUNDARY = 0.3
"""Several words share the chance of being a span's boundary, so the likeliest needs less than half of it."""


def decode(
    text: str,
    words: Sequence[Word],
    probabilities: np.ndarray,
    threshold: float,
    owned: range | None = None,
    complaint_odds: float = 1.0,
) -> Labelled:
    """What reaches `threshold`, of the opinions whose head is among the words `owned`.

    `probabilities` is `[labels, nodes, nodes]`: the chance that an edge exists and has that label. A triplet's score
    is the chance of its view-on edge, lowered by any doubt about the polarity and the spans. An opinion with no such
    triplet is a remark, scored by its polarity edge, whose odds are multiplied by `complaint_odds` for a complaint.
    """
    graph = _Graph(text, words, probabilities, range(len(words)) if owned is None else owned)
    triplets = without_overlaps(graph.triplets(threshold))
    opinions, remarks = [triplet.opinion for triplet in triplets], []
    for remark in sorted(graph.remarks(threshold, complaint_odds), key=lambda remark: -remark.score):
        if not any(remark.opinion.overlaps(kept) for kept in opinions):
            opinions.append(remark.opinion)
            remarks.append(remark)
    remarks.sort(key=lambda remark: remark.opinion.start)
    return Labelled(text=text, triplets=tuple(triplets), remarks=tuple(remarks))


class _Graph:
    def __init__(self, text: str, words: Sequence[Word], probabilities: np.ndarray, owned: range) -> None:
        self.text, self.words, self.owned = text, words, owned
        self.between_words = probabilities[:, ANCHORS:, ANCHORS:]
        self.polarities = probabilities[Label.POLARITY, :ANCHORS, ANCHORS:]

    def triplets(self, threshold: float) -> Iterable[Triplet]:
        for i, j in np.argwhere(self.between_words[Label.VIEW_ON] >= threshold).tolist():
            if i == j or i not in self.owned:
                continue
            (opinion, opinion_bounds), (aspect, aspect_bounds) = self._span(i), self._span(j)
            chances = self.polarities[:, i]
            agreed = float(chances.max() / chances.sum()) if chances.any() else 0.0
            # A span that is a word off still tells the reader most of it, so that doubt counts half.
            score = float(self.between_words[Label.VIEW_ON, i, j]) * agreed * math.sqrt(opinion_bounds * aspect_bounds)
            score = min(1.0, round(score, 4))
            if score >= threshold and _says_something(opinion):
                yield Triplet(aspect=aspect, opinion=opinion, polarity=POLARITIES[chances.argmax()], score=score)

    def remarks(self, threshold: float, complaint_odds: float) -> Iterable[Remark]:
        lowest = _with_odds(threshold, 1 / max(complaint_odds, 1))
        for i in np.flatnonzero(self.polarities.max(0) >= lowest).tolist():
            polarity, score = POLARITIES[self.polarities[:, i].argmax()], float(self.polarities[:, i].max())
            score = min(1.0, round(_with_odds(score, complaint_odds) if polarity == "NEG" else score, 4))
            if score >= threshold and i in self.owned and _says_something(opinion := self._span(i)[0]):
                yield Remark(opinion=opinion, polarity=polarity, score=score)

    def _span(self, head: int) -> tuple[Span, float]:
        first, left = self._boundary(head, Label.LEFT, slice(0, head))
        last, right = self._boundary(head, Label.RIGHT, slice(head + 1, None))
        if first and self.words[first].form.lower() == "n't":  # Half of "wasn't" is no word to show.
            first -= 1
        return span_of(self.text, self.words, first, last), left * right

    def _boundary(self, head: int, label: Label, candidates: slice) -> tuple[int, float]:
        chances = self.between_words[label, head, candidates]
        best = float(chances.max(initial=0))
        # "Not" is never the whole opinion, so some word after it must end the span.
        if best > 0 and label == Label.RIGHT and self.words[head].form.lower() in word_list("plain_negators"):
            return candidates.start + int(chances.argmax()), max(best, BOUNDARY)
        return (candidates.start + int(chances.argmax()), best) if best > BOUNDARY else (head, 1 - best)


def _says_something(opinion: Span) -> bool:
    return opinion.text.lower() not in word_list("auxiliaries")


def _with_odds(chance: float, factor: float) -> float:
    return chance * factor / (chance * factor + 1 - chance)


def odds_between(lower: float, upper: float) -> float:
    """The factor on the odds that takes the chance `lower` to `upper`."""
    return upper * (1 - lower) / (lower * max(1 - upper, 1e-6))


def without_overlaps(triplets: Iterable[Triplet]) -> list[Triplet]:
    """The best of each set of rival readings, in the order of the text."""
    kept: list[Triplet] = []
    for triplet in sorted(triplets, key=lambda t: -t.score):
        if not triplet.aspect.overlaps(triplet.opinion) and not any(triplet.overlaps(other) for other in kept):
            kept.append(triplet)
    return sorted(kept, key=lambda t: (t.aspect.start, t.opinion.start))
