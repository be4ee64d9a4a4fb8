"""Self-training: the parser labels the annotator's text again, and each checks the other."""

from collections import Counter
from collections.abc import Sequence

from promptaste.graph.decoding import without_overlaps
from promptaste.schemas.triplets import Example, Triplet

POSSIBLE, LIKELY, CERTAIN = 0.15, 0.5, 0.8


def relabel(example: Example, predicted: Sequence[Triplet], counts: Counter[str]) -> Example:
    """`predicted` holds the parser's triplets from the score `POSSIBLE` up."""
    confirmed = [t for t in example.triplets if any(t.overlaps(p) and t.polarity == p.polarity for p in predicted)]
    added = [
        p.model_copy(update={"score": 1.0})
        for p in predicted
        if not any(p.overlaps(t) for t in example.triplets)
        and p.score >= (LIKELY if any(p.opinion.overlaps(span) for span in example.unsure) else CERTAIN)
    ]
    triplets = without_overlaps(confirmed + added)
    doubted = [
        *example.unsure,
        *(t.opinion for t in example.triplets),
        *(p.opinion for p in predicted if p.score >= LIKELY),
    ]
    unsure = [span for span in dict.fromkeys(doubted) if not any(span.overlaps(t.opinion) for t in triplets)]
    counts.update(
        {"confirmed": len(confirmed), "added": len(added), "withdrawn": len(example.triplets) - len(confirmed)}
    )
    return example.model_copy(update={"triplets": tuple(triplets), "unsure": tuple(unsure)})
