"""The model-written corpus of labelled reviews, from which a network learns what holds in any domain."""

from collections.abc import Iterator
from pathlib import Path

from promptaste.formats.inline import parse_inline
from promptaste.schemas.triplets import Example

CORPUS = Path(__file__).with_name("corpus")
STAGE = "written"


def written_domains() -> list[str]:
    return [path.stem.replace("-", " ") for path in sorted(CORPUS.glob("*.txt"))]


def written_examples() -> Iterator[Example]:
    for path in sorted(CORPUS.glob("*.txt")):
        lines = path.read_text(encoding="utf-8").splitlines()
        yield from (parse_inline(line, STAGE) for line in lines if line)
