"""A bare verdict on the thing under review ("a great gym") names nothing to fix, so it is a remark."""

from collections.abc import Collection

from promptaste.schemas.triplets import Example, Remark, Triplet
from promptaste.text.english import singular, word_list


def verdicts_as_remarks(example: Example, names: Collection[str]) -> Example:
    """`names` are the words for the thing under review. A specific opinion ("the gym is noisy") keeps its aspect."""

    def is_verdict(triplet: Triplet) -> bool:
        aspect, opinion = (span.text.lower().split()[-1] for span in (triplet.aspect, triplet.opinion))
        return singular(aspect) in names and opinion in word_list("verdicts")

    triplets = tuple(triplet for triplet in example.triplets if not is_verdict(triplet))
    kept = {triplet.opinion for triplet in triplets}
    freed = {Remark(opinion=t.opinion, polarity=t.polarity): None for t in example.triplets if t.opinion not in kept}
    return example.model_copy(update={"triplets": triplets, "remarks": (*example.remarks, *freed)})
