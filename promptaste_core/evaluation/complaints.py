"""How many of a careful reader's complaints are found, with or without an aspect."""

from collections.abc import Iterable, Sequence

from promptaste.schemas.scores import COMPLAINTS, Evaluation, Score
from promptaste.schemas.triplets import Labelled, Span


def evaluate_complaints(name: str, gold: Sequence[Sequence[Span]], results: Iterable[Labelled]) -> Evaluation:
    """A complaint is found if a negative opinion overlaps it, and such an opinion is right if it overlaps one."""
    right = predicted = found = only_praised = 0
    for complaints, result in zip(gold, results, strict=True):
        negative = {finding.opinion for finding in result.findings if finding.polarity == "NEG"}
        positive = {finding.opinion for finding in result.findings if finding.polarity == "POS"}
        predicted += len(negative)
        right += sum(any(map(opinion.overlaps, complaints)) for opinion in negative)
        for complaint in complaints:
            if any(map(complaint.overlaps, negative)):
                found += 1
            elif any(map(complaint.overlaps, positive)):
                only_praised += 1
    total = sum(map(len, gold))
    scores = {COMPLAINTS: Score.of(right, predicted, found, total)}
    return Evaluation(gold=name, texts=len(gold), scores=scores, read_as_praise=100 * only_praised / max(total, 1))
