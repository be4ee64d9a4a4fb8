"""Labels written into the text, as in `The {seats|1} were [cramped|1-]`. The corpus's guide gives the syntax."""

import re

from promptaste.schemas.triplets import NO_ASPECT, Example, Finding, Polarity, Span

SIGNS: dict[str, Polarity] = {"+": "POS", "-": "NEG", "=": "NEU"}
UNNAMED = "0"
_LABEL = re.compile(
    r"\{(?P<aspect>[^{}\[\]|]+)\|(?P<number>\d+)\}|\[(?P<opinion>[^{}\[\]|]+)\|(?P<about>\d+(?:,\d+)*)(?P<sign>[-+=])\]"
)


def parse_inline(line: str, stage: str) -> Example:
    """Raises ValueError if the labels do not fit together."""
    text, position = "", 0
    aspects: dict[str, Span] = {}
    opinions: list[tuple[Span, str, Polarity]] = []
    for label in _LABEL.finditer(line):
        text += line[position : label.start()]
        words, position = label["aspect"] or label["opinion"], label.end()
        span = Span(text=words, start=len(text), end=len(text) + len(words))
        text += words
        if label["opinion"]:
            opinions += [(span, number, SIGNS[label["sign"]]) for number in label["about"].split(",")]
        elif aspects.setdefault(label["number"], span) != span:
            raise ValueError("two aspects have one number")
    text += line[position:]
    if re.search(r"[{}\[\]|]", text):
        raise ValueError("a label is malformed")
    if set(aspects) != {number for _, number, _ in opinions} - {UNNAMED}:
        raise ValueError("the numbers of the aspects and of the opinions differ")
    findings = (Finding(aspect=aspects.get(n, NO_ASPECT), opinion=span, polarity=p) for span, n, p in opinions)
    return Example.of(text, findings, stage=stage)
