"""What an endpoint is told about labelling: the corpus's guide, and a few of its sentences."""

import json
import random
from collections.abc import Callable
from functools import cache
from typing import Any

from promptaste.schemas.triplets import Example
from promptaste.writing.written import CORPUS, written_examples

AS_JSON = """\
The guide writes labels into the text. You give the same labels as JSON, and leave the text plain.
A label has an "aspect" and an "opinion", each copied exactly from its sentence, and a "polarity": POS, NEG or NEU.
A remark has "" as its aspect. An opinion on two aspects is two labels. List labels in the order of their opinions.
A sentence with no opinion has an empty list. Reply with one JSON object and nothing else."""
KINDS: tuple[Callable[[Example], bool], ...] = (
    lambda example: len(example.findings) == 1 and bool(example.triplets),
    lambda example: {triplet.polarity for triplet in example.triplets} == {"POS", "NEG"},
    lambda example: not example.findings,
    lambda example: bool(example.remarks),
    lambda example: any(triplet.polarity == "NEU" for triplet in example.triplets),
    lambda example: len({triplet.opinion for triplet in example.triplets}) < len(example.triplets),
)
LONGEST_EXAMPLE = 110


@cache
def shown_examples() -> tuple[Example, ...]:
    """Two of each kind. Every request has the same, so that a server reads them once."""
    examples = [example for example in written_examples() if len(example.text) <= LONGEST_EXAMPLE]
    rng = random.Random(0)
    return tuple(rng.choice(list(filter(is_of_kind, examples))) for is_of_kind in KINDS * 2)


def instructions(task: str) -> str:
    return "\n\n".join([task, (CORPUS / "GUIDE.md").read_text(encoding="utf-8").strip(), AS_JSON])


def as_json(sentences: list[dict[str, Any]]) -> str:
    return json.dumps({"sentences": sentences}, ensure_ascii=False)
