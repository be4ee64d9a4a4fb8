"""Edge probabilities back to triplets."""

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
    """The triplets whose view-on edge reaches `threshold`, and whose opinion's head is among the words `owned`.

    `probabilities` is `[labels, nodes, nodes]`: the chance that an edge exists and has that label.
    """
    between_words = probabilities[:, ANCHORS:, ANCHORS:]
    opinions, aspects = np.nonzero(between_words[Label.VIEW_ON] >= threshold)
    if not len(opinions):
        return []
    polarities = probabilities[Label.POLARITY, :ANCHORS, ANCHORS:].argmax(0)

    def boundary(head: int, label: Label, candidates: slice) -> int:
        chances = between_words[label, head, candidates]
        # A negator is never the whole opinion, so some word after it must end the span.
        needed = 0 if label == Label.RIGHT and words[head].form.lower() in ("not", "n't") else BOUNDARY
        return candidates.start + int(chances.argmax()) if len(chances) and chances.max() > needed else head

    def span(head: int) -> Span:
        first = boundary(head, Label.LEFT, slice(0, head))
        if first and words[first].form.lower() == "n't":  # Half of "wasn't" is no word to show.
            first -= 1
        return span_of(text, words, first, boundary(head, Label.RIGHT, slice(head + 1, None)))

    triplets = [
        Triplet(
            aspect=span(aspect),
            opinion=span(opinion),
            polarity=POLARITIES[polarities[opinion]],
            score=min(1.0, round(float(between_words[Label.VIEW_ON, opinion, aspect]), 4)),
        )
        for opinion, aspect in zip(opinions.tolist(), aspects.tolist())
        if opinion != aspect and (owned is None or opinion in owned)
    ]
    return [triplet for triplet in triplets if triplet.opinion.text.lower() not in _AUXILIARIES]


def without_overlaps(triplets: Iterable[Triplet]) -> list[Triplet]:
    """The best of each set of rival readings, in the order of the text."""
    kept: list[Triplet] = []
    for triplet in sorted(triplets, key=lambda t: -t.score):
        if not triplet.aspect.overlaps(triplet.opinion) and not any(triplet.overlaps(other) for other in kept):
            kept.append(triplet)
    return sorted(kept, key=lambda t: (t.aspect.start, t.opinion.start))
