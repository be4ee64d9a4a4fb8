"""Finding a table's header and its columns by name."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from promptaste.schemas.errors import PromptasteError

TEXT_NAMES = frozenset(
    {"review", "reviews", "text", "body", "content", "comment", "comments", "feedback", "sentence"}
    | {"reviewtext", "reviewstext", "reviewbody", "reviewcontent"}
)
PROSE_WORDS = 4
"""A column that averages this many words is taken for text."""
TITLE_ROWS = 30


def _plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


def is_blank(value: object) -> bool:
    return value is None or not str(value).strip()


def cell_text(value: object) -> str:
    return "" if value is None else str(value).strip()


def named(pattern: str, columns: Sequence[str]) -> str | None:
    return next((column for column in columns if re.fullmatch(pattern, _plain(column))), None)


def find_header(rows: Sequence[Sequence[Any]], wanted: Sequence[str]) -> tuple[int, bool]:
    """The header's position under any title rows, and whether it names a text column."""
    names = {_plain(name) for name in wanted} or TEXT_NAMES
    filled = [sum(not is_blank(cell) for cell in row) for row in rows]
    usual = Counter(filter(None, filled)).most_common(1)[0][0] if any(filled) else 0
    candidates = [i for i, count in enumerate(filled[:TITLE_ROWS]) if count > usual / 2]
    named = [i for i in candidates if any(_plain(cell) in names for cell in rows[i])]
    full = [i for i in candidates if filled[i] >= usual - 1]
    return (named or full or [0])[0], bool(named)


def column_names(header: Sequence[Any]) -> list[str]:
    """Every column gets a name of its own, so that none is lost."""
    names: list[str] = []
    for position, cell in enumerate(header, start=1):
        name = f"column {position}" if is_blank(cell) else str(cell).strip()
        while name in names:
            name += f" ({position})"
        names.append(name)
    return names


def resolve(name: str, columns: Sequence[str], source: object) -> str:
    """The column of that name, whatever its case and spacing."""
    matches = [name] if name in columns else [column for column in columns if _plain(column) == _plain(name)]
    if len(matches) != 1:
        problem = "several columns like" if matches else "no column"
        raise PromptasteError(f"{source} has {problem} {name!r}. {_listing(columns)}")
    return matches[0]


def text_columns(
    wanted: Sequence[str], columns: Sequence[str], sample: Sequence[dict[str, Any]], source: object
) -> list[str]:
    """The columns asked for, or else the only one that is named or looks like text."""
    if wanted:
        return list(dict.fromkeys(resolve(name, columns, source) for name in wanted))
    cells = {c: [row[c] for row in sample if not is_blank(row.get(c))] for c in columns}
    words = {c: [len(re.findall(r"[^\W\d_]{2,}", v)) if isinstance(v, str) else 0 for v in cells[c]] for c in columns}
    named = [c for c in columns if _plain(c) in TEXT_NAMES and (any(words[c]) or not words[c])]
    prose = [c for c in columns if words[c] and sum(words[c]) >= PROSE_WORDS * len(words[c])]
    candidates = named or prose or (list(columns) if len(columns) == 1 else [])
    if len(candidates) != 1:
        raise PromptasteError(
            f"Cannot tell which column of {source} holds the reviews. Name it with --text-column, once for each if "
            f"there are several. {_listing(columns)}"
        )
    if len(candidates[0].split()) >= PROSE_WORDS:
        raise PromptasteError(
            f"{source} seems to have no header row. Add one, or name a --text-column. {_listing(columns)}"
        )
    return candidates


def _listing(columns: Sequence[str]) -> str:
    return f"Columns found: {', '.join(repr(column[:60]) for column in columns[:100]) or 'none'}."
