"""The paper's four tables, with its figures beside ours."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from promptaste.reproduction.experiments import PUBLISHED, READINGS, Outcomes
from promptaste.schemas.triplets import Example

_SCORES = ("Precision", "Recall", "F1", "Paper's precision", "Paper's recall", "Paper's F1")
_STATISTICS = ("Sentences", "Words a sentence", "Spans", "Words a span", "Relations")
Row = Sequence[str | float]


class PaperTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Row]


def tables(results: Outcomes) -> dict[str, PaperTable]:
    """By file name, without its suffix."""

    def whole(name: str, measure: str) -> Iterator[Row]:
        for data, files in PUBLISHED[name].items():
            for file, published in files.items():
                score = results.scores[data][file].scores[measure]
                yield data, file, *(round(value, 2) for value in (score.precision, score.recall, score.f1)), *published

    def subset(name: str) -> list[Row]:
        return [(reading, *row) for reading, measure in READINGS.items() for row in whole(name, measure)]

    statistics = [
        (file, *row)
        for file, published in PUBLISHED["table-4"].items()
        for row in zip(_STATISTICS, gold_statistics(results.gold[file]), published)
    ]
    header = ("Training data", "Test file", *_SCORES)
    return {
        "table-1": PaperTable("Table 1: exact match on the test files", header, list(whole("table-1", "triplet"))),
        "table-2": PaperTable("Table 2: the single-word, non-neutral subset", ("Reading", *header), subset("table-2")),
        "table-3": PaperTable("Table 3: ablations, on that subset", ("Reading", *header), subset("table-3")),
        "table-4": PaperTable(
            "Table 4: the gold data, all splits", ("Data set", "Statistic", "Ours", "Paper's"), statistics
        ),
    }


def gold_statistics(examples: Sequence[Example]) -> tuple[float, ...]:
    """A span that several triplets share counts once."""
    spans = [span for e in examples for span in {s for t in e.triplets for s in (t.aspect, t.opinion)}]
    return (
        len(examples),
        round(fmean(len(example.text.split()) for example in examples), 1),
        len(spans),
        round(fmean([len(span.text.split()) for span in spans] or [0]), 1),
        sum(len(set(example.triplets)) for example in examples),
    )
