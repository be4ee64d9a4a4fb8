"""The model-written clauses from which the phrase encoder learns what one issue is. Their guide gives the format."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

CLAUSES = Path(__file__).with_name("clauses")
DANGERS = ("fire", "shock", "injury", "illness", "theft", "fraud", "harassment")
"""The kinds of serious fault."""
KINDS = ("fault", "praise", "verdict", "delight", "plain", *DANGERS)
NO_NAME, WISH = "-", "?"


class Phrase(NamedTuple):
    text: str
    kind: str
    line: int
    """Phrases of one line of a domain raise the same issue, unless they are plain."""
    is_wish: bool
    is_name: bool


@cache
def written_phrases(share: float = 1.0) -> list[list[Phrase]]:
    """By domain, for that `share` of them. A request is a fault here: only its wording tells the two apart."""
    domains = []
    for path in sorted(CLAUSES.glob("*.txt"))[:: round(1 / share)]:
        phrases = []
        for number, line in enumerate(path.read_text(encoding="utf-8").lower().splitlines()):
            kind, name, *wordings = (cell.strip() for cell in line.split("|"))
            own = "fault" if kind == "request" else kind
            phrases += [Phrase(text.removeprefix(WISH), own, number, text.startswith(WISH), False) for text in wordings]
            if name != NO_NAME and kind != "request":
                phrases.append(Phrase(name, own, number, False, True))
        domains.append(phrases)
    return domains
