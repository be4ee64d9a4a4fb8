"""Scores against gold labels, in percent."""

from promptaste.schemas.triplets import Record

COMPLAINTS = "complaints"


class Score(Record):
    precision: float
    recall: float
    f1: float
    predicted: int
    gold: int

    @classmethod
    def of(cls, correct: int, predicted: int, found: int, gold: int) -> "Score":
        precision, recall = 100 * correct / max(predicted, 1), 100 * found / max(gold, 1)
        f1 = 2 * precision * recall / (precision + recall) if correct else 0.0
        return cls(precision=precision, recall=recall, f1=f1, predicted=predicted, gold=gold)


class Evaluation(Record):
    gold: str
    texts: int
    scores: dict[str, Score]
    """By measure. `triplet` is the exact match."""
    read_as_praise: float | None = None
    """Of marked complaints, the share in which praise alone was found."""

    @property
    def headline(self) -> Score:
        return self.scores.get(COMPLAINTS) or self.scores["triplet"]
