"""The words, patterns and points of columns.toml."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

Role = Literal["text", "title", "date", "rating", "id", "author"]
Signs = Mapping[str, object]
"""By their names in the table of points. A sign holds if its value is true."""
ENOUGH = 10

_DATA = tomllib.loads(Path(__file__).with_name("columns.toml").read_text(encoding="utf-8"))
WORDS = SimpleNamespace(**{name: frozenset(words.split()) for name, words in _DATA["words"].items()})
PATTERNS = {name: re.compile(text.replace("\n", ""), re.IGNORECASE) for name, text in _DATA["patterns"].items()}
SCALES = [
    {word: float(first + i) for i, point in enumerate(text.split("|")) for word in re.split(r"\s*,\s*", point.strip())}
    for first, text in _DATA["scales"]["in_words"]
]
MONTHS = {word: names.split()[0] for names in _DATA["months"]["names"] for word in names.split()[1:]}
"""Their English names, by those of other languages."""


def points(signs: Signs, role: Role) -> dict[str, float]:
    """What each sign that holds adds for the role."""
    table = _DATA["points"]
    return {sign: table[sign][role] for sign, holds in signs.items() if holds and role in table[sign]}
