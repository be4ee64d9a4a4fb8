"""Choosing the columns for each role, by their scores."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, get_args

from promptaste.reviews.cells import cell_text, words_in
from promptaste.reviews.columns import Column, quoted
from promptaste.reviews.names import is_bare_comment, is_copy, name_words
from promptaste.reviews.vocabulary import ENOUGH, WORDS, Role, points
from promptaste.schemas.errors import PromptasteError
from promptaste.text.screening import MAX_CHARACTERS

LABEL_LENGTH = 20


def ranked(columns: Iterable[Column], role: Role) -> list[Column]:
    """Those with enough points, best first."""
    scores = {column: column.score(role) for column in columns}
    return sorted((column for column in scores if scores[column] >= ENOUGH), key=lambda column: -scores[column])


def explained(columns: Iterable[Column]) -> Iterator[str]:
    """A line for each column's best role, with the signs for and against it."""
    for column in columns:
        role = max(get_args(Role), key=column.score)
        if column.prose and column.score(role) < ENOUGH:
            role = "text"
        signs = "; ".join(f"{sign} ({value:+g})" for sign, value in column.points(role).items())
        yield f"{column.name!r} scores {column.score(role):g} as {role}: {signs or 'no sign holds'}."


def text_columns(columns: Sequence[Column], head: Sequence[dict[str, Any]], source: object) -> list[str]:
    """Every column of the customer's words, in the file's order. In doubt it refuses."""
    _check_one_row_each(columns, source)
    sure = _without_copies([column for column in columns if column.score("text") >= ENOUGH])
    possible = [column for column in columns if 0 < column.score("text") < ENOUGH and column.prose]
    taken, rivals = (sure, _rivals(sure, possible)) if sure else _by_elimination(columns, possible)
    if rivals or not taken:
        could_be = f" It could be {quoted([c.name for c in dict.fromkeys(taken + rivals)])}." if rivals else ""
        if objects := [c.name for c in columns if c.cells and all(cell[0] + cell[-1] == "{}" for cell in c.cells)]:
            raise PromptasteError(f"In {source}, the cells of {quoted(objects)} hold objects. Export it as JSON.")
        raise PromptasteError(
            f"Cannot tell which column of {source} holds the reviews.{could_be} Name it with --text-column, once for "
            f"each if there are several. Columns found: {quoted([column.name for column in columns])}."
        )
    titles = ranked(columns, "title")
    taken += [c for c in titles if c.score("title") == titles[0].score("title") and c not in taken]
    names = [column.name for column in columns if column in _without_copies(taken)]
    return [name for name in names if not _is_joined(name, names, head)]


def _check_one_row_each(columns: Sequence[Column], source: object) -> None:
    named = {column: set(name_words(column.name)) - WORDS.containers - WORDS.titles for column in columns}
    asked = [c for c in columns if named[c] and named[c] <= WORDS.questions and 1 < len(set(c.cells)) < len(c.cells)]
    if asked and any(words and words <= WORDS.answers | WORDS.wrappers for words in named.values()):
        raise PromptasteError(
            f"{source} has a row per answer, with its question in {asked[0].name!r}. Export it with a row per response "
            "and a column per question, or keep the rows of one question."
        )


def _is_joined(name: str, names: Sequence[str], head: Sequence[dict[str, Any]]) -> bool:
    """It holds the other text columns of its row, and little more than a label for each."""
    joined = []
    for row in head[:100] if len(names) > 2 else ():
        texts = {other: " ".join(cell_text(row.get(other))[:MAX_CHARACTERS].split()) for other in names}
        if whole := texts.pop(name):
            parts = [part for part in texts.values() if part and part in whole]
            joined.append(len(parts) * (len(whole) <= sum(len(part) + LABEL_LENGTH for part in parts)))
    return max(joined, default=0) > 1 and joined.count(0) <= len(joined) / 3


def _rivals(sure: list[Column], possible: list[Column]) -> list[Column]:
    """The named columns may be an afterthought beside the real text."""
    rivals = [column for column in possible if column.varied and not column.name_signs]
    if prose := [column for column in sure if column.prose]:
        most = max(column.prose_count for column in sure)
        rivals = [column for column in rivals if column.opinionated and column.prose_count > 2 * most]
    if any(WORDS.customers_words.intersection(name_words(column.name)) for column in prose):
        # Beside a review, a comment is as often the company's as the customer's.
        rivals += [column for column in prose if is_bare_comment(column.name)]
    return rivals


def _by_elimination(columns: Sequence[Column], possible: list[Column]) -> tuple[list[Column], list[Column]]:
    """The columns to take and their rivals, when none is both named as text and filled with it."""
    allowed = [column for column in columns if max(column.score("text"), column.score("title")) > -ENOUGH]
    named = [c for c in allowed if sum(points(c.name_signs, "text").values()) >= ENOUGH and c.score("text") > -ENOUGH]
    named = [column for column in named if not column.cells or any(map(words_in, column.cells))]
    prose = [column for column in possible if column.varied] or ([] if named else possible)
    if prose:
        in_doubt = prose[1:] or any(not column.cells for column in named)
        return prose[:1], prose[1:] + named if in_doubt else []
    titles = [column for column in allowed if column.score("title") > 0 and column.prose and column.opinionated]
    return named or (allowed if len(columns) == 1 else titles[:1]), []


def _without_copies(columns: list[Column]) -> list[Column]:
    originals = [column for column in columns if not is_copy(column.name)]
    if not any(column.prose for column in originals):
        originals = columns
    return [c for i, c in enumerate(originals) if not c.cells or all(c.cells != o.cells for o in originals[:i])]
