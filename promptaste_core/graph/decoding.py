"""Edge probabilities back to triplets."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from promptaste.schemas.graph import ANCHORS, Label
from promptaste.schemas.triplets import POLARITIES, Span, Triplet
from promptaste.words import Word, span_of

BOUNDARY = 0.3
"""Several words share the chance of being a span's boundary, so the likeliest needs less than half of it."""
_AUXILIARIES = frozenset({"is", "are", "was", "were", "be", "has", "have", "had", "do", "does", "did"})


def decode(
    text: str, words: Sequence[Word], probabilities: np.ndarray, threshold: float, owned: range | None = None
) -> list[Triplet]:
    """The triplets whose score reaches `threshold`, and whose opinion's head is among the words `owned`.

    `probabilities` is `[labels, nodes, nodes]`: the chance that an edge exists and has that label. A score is the
    chance of the view-on edge, lowered by any doubt about the polarity and the spans.
    """
    between_words = probabilities[:, ANCHORS:, ANCHORS:]

    def boundary(head: int, label: Label, candidates: slice) -> tuple[int, float]:
        chances = between_words[label, head, candidates]
        best = float(chances.max(initial=0))
        # A negator is never the whole opinion, so some word after it must end the span.
        if best > 0 and label == Label.RIGHT and words[head].form.lower() in ("not", "n't"):
            return candidates.start + int(chances.argmax()), max(best, BOUNDARY)
        return (candidates.start + int(chances.argmax()), best) if best > BOUNDARY else (head, 1 - best)

    def span(head: int) -> tuple[Span, float]:
        first, left = boundary(head, Label.LEFT, slice(0, head))
        last, right = boundary(head, Label.RIGHT, slice(head + 1, None))
        if first and words[first].form.lower() == "n't":  # Half of "wasn't" is no word to show.
            first -= 1
        return span_of(text, words, first, last), left * right

    triplets = []
    for i, j in np.argwhere(between_words[Label.VIEW_ON] >= threshold).tolist():
        if i == j or (owned is not None and i not in owned):
            continue
        (opinion, opinion_bounds), (aspect, aspect_bounds) = span(i), span(j)
        chances = probabilities[Label.POLARITY, :ANCHORS, ANCHORS + i]
        agreed = float(chances.max() / chances.sum()) if chances.any() else 0.0
        # A span that is a word off still tells the reader most of it, so that doubt counts half.
        score = float(between_words[Label.VIEW_ON, i, j]) * agreed * math.sqrt(opinion_bounds * aspect_bounds)
        score = min(1.0, round(score, 4))
        if score >= threshold and opinion.text.lower() not in _AUXILIARIES:
            triplets.append(Triplet(aspect=aspect, opinion=opinion, polarity=POLARITIES[chances.argmax()], score=score))
    return triplets


def without_overlaps(triplets: Iterable[Triplet]) -> list[Triplet]:
    """The best of each set of rival readings, in the order of the text."""
    kept: list[Triplet] = []
    for triplet in sorted(triplets, key=lambda t: -t.score):
        if not triplet.aspect.overlaps(triplet.opinion) and not any(triplet.overlaps(other) for other in kept):
            kept.append(triplet)
    return sorted(kept, key=lambda t: (t.aspect.start, t.opinion.start))
