"""An issue: one thing to fix."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import count

from promptaste.schemas.issues import Kind
from promptaste.text.english import is_grammatical, is_negator


@dataclass(eq=False)
class Issue:
    id: str = ""
    """Empty until it has a name."""
    name: str = ""
    kind: Kind = "complaint"
    serious: bool = False
    hide: bool = False
    merge_into: str = ""
    examples: list[str] = field(default_factory=list)
    """Clauses that the program chose. Their mean is the issue's centre."""
    phrases: list[str] = field(default_factory=list)
    """Those that the user typed. Each takes only what is close to it."""
    unlike: list[str] = field(default_factory=list)
    typed: set[str] = field(default_factory=set)
    """The fields that the user has set."""
    reviews: int = 0
    """When its examples were chosen."""
    search: int = 0
    """How many searches had found issues before the one that found it."""
    danger: str = ""
    namer: str = ""
    is_new: bool = False


def new_id(name: str, taken: Collection[str]) -> str:
    words = [
        word
        for word in re.findall(r"\w+", re.sub("['\u2019]", "", name.lower()))
        if is_negator(word) or not is_grammatical(word)
    ]
    stem = "-".join(words[:4])[:60] or "issue"
    return next(id for id in (stem if number == 1 else f"{stem}-{number}" for number in count(1)) if id not in taken)


def merged_ids(issues: Iterable[Issue]) -> dict[str, str]:
    """For each issue, the one that its complaints count under. A circle of merges raises a ValueError."""
    targets, final = {issue.id: issue.merge_into for issue in issues}, {}
    for start in targets:
        seen = [start]
        while target := targets[seen[-1]]:
            if target in seen or target not in targets:
                problem = "which leads back to it" if target in seen else "which is no issue's id"
                raise ValueError(f"{seen[-1]} is merged into {target}, {problem}")
            seen.append(target)
        final[start] = seen[-1]
    return final
