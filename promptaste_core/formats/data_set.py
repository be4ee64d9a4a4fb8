"""A finished data set: its card, and its export."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from promptaste.files import atomic_path
from promptaste.formats.aste_v2 import format_line
from promptaste.markdown import table
from promptaste.schemas.arrow import write_rows
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import POLARITIES, Example

SUFFIXES = (".parquet", ".jsonl", ".txt")
CARD_TITLE = "# Data set card"
USERS_STAGES = ("reviews", "labels")
"""Rows that hold a user's own words."""


def describe(example: Example) -> str:
    return "; ".join(f"({f.summary})" for f in example.findings) or "no opinion"


class Statistics:
    """Counts cover every row. Whatever can be read as text comes from generated rows alone."""

    def __init__(self) -> None:
        self.stages: Counter[str] = Counter()
        self.polarities: Counter[str] = Counter()
        self.kernels: Counter[str] = Counter()
        self.aspects: Counter[str] = Counter()
        self.opinions: dict[str, Counter[str]] = {polarity: Counter() for polarity in POLARITIES}
        self.words: Counter[str] = Counter()
        self.without_triplet = self.remarks = 0
        self.samples: list[Example] = []

    def counting(self, examples: Iterable[Example]) -> Iterator[Example]:
        for example in examples:
            self.stages[example.stage] += 1
            self.kernels.update(example.kernels)
            self.words.update(example.text.lower().split())
            self.without_triplet += not example.triplets
            self.remarks += len(example.remarks)
            self.polarities.update(triplet.polarity for triplet in example.triplets)
            if example.stage not in USERS_STAGES:
                self._quote(example)
            yield example

    @property
    def users_sentences(self) -> int:
        return sum(self.stages[stage] for stage in USERS_STAGES)

    def _quote(self, example: Example) -> None:
        if self.stages[example.stage] <= 2:
            self.samples.append(example)
        for triplet in example.triplets:
            self.aspects[triplet.aspect.text.lower()] += 1
            self.opinions[triplet.polarity][triplet.opinion.text.lower()] += 1

    def card(self, domain: str, drops: Mapping[tuple[str, str], int]) -> str:
        """Markdown. `drops` counts what was dropped, by stage and reason."""
        head = f"{CARD_TITLE}\n\n" + table(["Domain", "Labels"], [(domain, "model-labelled or made by construction")])
        if self.users_sentences:
            head += (
                f"\n\nThe data set holds {self.users_sentences:,} sentences of your own reviews, so keep it as private "
                "as they are. This card takes no sample, aspect or opinion from them."
            )
        return f"{head}\n\n{self.sections(drops)}\n"

    def sections(self, drops: Mapping[tuple[str, str], int]) -> str:
        opinions = sum(self.opinions.values(), Counter[str]())
        counts = {
            "Sentences": self.stages.total(),
            "Sentences with no triplet": self.without_triplet,
            "Triplets": self.polarities.total(),
            "Remarks": self.remarks,
            "Words": self.words.total(),
            "Distinct words": len(self.words),
            "Distinct aspects": len(self.aspects),
            "Distinct opinions": len(opinions),
        }
        top = [
            ("Aspects", self.aspects),
            *((f"{polarity} opinions", self.opinions[polarity]) for polarity in POLARITIES),
        ]
        sections = {
            "Counts and diversity": table(["Measure", "Count"], counts.items()),
            "Stages": _shares("Stage", self.stages),
            "Polarity balance": _shares("Polarity", self.polarities),
            "Top aspects and opinions": table(["Kind", "Most frequent"], [(kind, _top(found)) for kind, found in top]),
            "Samples": table(["Stage", "Sentence", "Labels"], [(e.stage, e.text, describe(e)) for e in self.samples]),
            "Drops": table(["Stage", "Reason", "Count"], [(*cause, count) for cause, count in drops.items()]),
            "Kernel mix": _shares("Kernel", self.kernels),
        }
        return "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items())


def _shares(name: str, counts: Counter[str]) -> str:
    total = counts.total()
    return table(
        [name, "Count", "Share"], [(key, count, f"{count / total:.1%}") for key, count in counts.most_common()]
    )


def _top(counts: Counter[str]) -> str:
    return ", ".join(f"{text} ({count})" for text, count in counts.most_common(15))


def check_card(path: Path) -> None:
    """The user never named the card's file, so it may replace a card and nothing else."""
    if path.exists() and not (path.is_file() and path.read_bytes().startswith(CARD_TITLE.encode())):
        raise PromptasteError(f"{path} is in the way of the data set's card. Move it, or choose another name.")


def export_data_set(path: Path, examples: Iterable[Example]) -> None:
    with atomic_path(path) as partial:
        if path.suffix.lower() == ".parquet":
            write_rows(partial, Example, examples)
            return
        line = format_line if path.suffix.lower() == ".txt" else Example.model_dump_json
        with partial.open("w", encoding="utf-8") as file:
            file.writelines(line(example) + "\n" for example in examples)
