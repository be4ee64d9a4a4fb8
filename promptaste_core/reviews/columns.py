"""Which columns hold the customer's words, by their names and a sample of their cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from promptaste.extraction.screening import screen
from promptaste.reviews.cells import is_choice, is_prose, judges, words_in
from promptaste.reviews.names import (
    BODY,
    POSSIBLE_SIDES,
    SIDES,
    Kind,
    is_bare_comment,
    is_copy,
    is_question,
    kind_of,
    name_words,
    plain,
)
from promptaste.schemas.errors import PromptasteError
from promptaste.text.voices import is_reply

PROSE_SHARE = 0.3
MANY_VALUES = 50
LONGEST_CHOICE = 7
"""In words: a longer answer was typed rather than chosen from a list."""


@dataclass
class Column:
    name: str
    label: str
    """The question that a second header row gives it, or else its name."""
    cells: list[str]
    """The first filled ones."""

    @cached_property
    def texts(self) -> list[str]:
        return [cell for cell in self.cells if words_in(cell) and not screen(cell)]

    @cached_property
    def prose_count(self) -> int:
        return sum(map(is_prose, self.texts))

    @property
    def prose(self) -> bool:
        return self.prose_count > 0 and self.prose_count >= PROSE_SHARE * len(self.texts)

    @property
    def varied(self) -> bool:
        """Unlike a product's name or a survey's choices, which come again and again."""
        return len(set(self.texts)) > min(len(self.texts) / 2, MANY_VALUES)

    @property
    def opinionated(self) -> bool:
        return any(self.texts) and sum(map(judges, self.texts)) >= len(self.texts) / 5

    @cached_property
    def kind(self) -> Kind:
        kind = kind_of(self.label)
        if kind is Kind.UNKNOWN:
            kind = kind_of(self.name)
        if 2 * sum(map(is_reply, self.texts)) > len(self.texts):
            return Kind.NEVER
        return kind


def resolve(name: str, columns: Sequence[str], source: object) -> str:
    """The column of that name, whatever its case and spacing."""
    matches = [name] if name in columns else [column for column in columns if plain(column) == plain(name)]
    if len(matches) != 1:
        problem = "several columns like" if matches else "no column"
        raise PromptasteError(f"{source} has {problem} {name!r}. {listing(columns)}")
    return matches[0]


def listing(columns: Sequence[str]) -> str:
    return f"Columns found: {quoted(columns) or 'none'}."


def quoted(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:100]) for column in columns[:100])


def text_columns(columns: Mapping[str, Column], source: object) -> list[str]:
    """Every column of the customer's words, in the file's order. In doubt it refuses."""
    possible = [column for column in columns.values() if column.kind is not Kind.NEVER]
    named = _without_copies([column for column in possible if _named_as_text(column)])
    unnamed = [c for c in possible if c.kind is Kind.UNKNOWN and c.prose]
    titles = [c for c in possible if c.kind is Kind.TITLE and c.texts]
    if any(column.prose for column in named):
        # The named columns may be an afterthought beside the real text.
        most = max(column.prose_count for column in named)
        rivals = [c for c in unnamed if c.varied and c.opinionated and c.prose_count > 2 * most]
    else:
        rivals = [column for column in unnamed if column.varied]
    if any(column.prose and {"review", "feedback", "complaint"} & set(name_words(column.name)) for column in named):
        # Beside a review, a comment is as often the company's as the customer's.
        rivals += [column for column in named if column.prose and is_bare_comment(column.name)]
    if named and rivals:
        raise _doubt(source, columns, [*named, *rivals])
    taken = named or _unnamed_text(columns, possible, unnamed, titles, source)
    taken = _without_copies([*taken, *_review_titles(titles)])
    return [name for name in columns if any(column.name == name for column in taken)]


def _named_as_text(column: Column) -> bool:
    if column.kind is Kind.LIKELY:
        long = any(len(words_in(text)) > LONGEST_CHOICE for text in column.texts if is_prose(text))
        if not column.varied:
            return long and not is_question(column.label)
        if is_question(column.label) and not (SIDES | BODY).isdisjoint(name_words(column.label)):
            return not all(map(is_choice, column.texts))  # "What did you dislike?" may get single words.
        return long or (column.prose and column.opinionated)
    if column.kind is Kind.UNKNOWN and POSSIBLE_SIDES.intersection(name_words(column.name)):
        return column.varied and column.prose
    if column.kind is not Kind.TEXT:
        return False
    is_label = not column.varied and not column.prose and SIDES.isdisjoint(name_words(column.name))
    return not is_label and not all(map(is_choice, column.texts))


def _unnamed_text(
    columns: Mapping[str, Column], possible: list[Column], unnamed: list[Column], titles: list[Column], source: object
) -> list[Column]:
    """When no column is both named as text and filled with it."""
    named = [c for c in possible if c.kind is Kind.TEXT and (not c.cells or any(map(words_in, c.cells)))]
    prose = unnamed + [column for column in possible if column.kind is Kind.LIKELY and column.prose]
    prose = [column for column in prose if column.varied] or ([] if named else prose)
    if len(prose) > 1 or (prose and any(not column.cells for column in named)):
        raise _doubt(source, columns, prose + named)
    only = possible if len(columns) == 1 else []
    if taken := prose or named or only or [column for column in titles if column.prose and column.opinionated][:1]:
        return taken
    raise _doubt(source, columns, [])


def _review_titles(titles: list[Column]) -> list[Column]:
    """A bare `title` is as often the product's or the place's."""
    stated = [c for c in titles if {"review", "reviews", "headline"} & set(name_words(c.name))]
    if stated:
        return [column for column in stated if len(set(column.texts)) > 1 or column.opinionated]
    likely = [column for column in titles if column.varied and column.opinionated and not _are_names(column.texts)]
    return [column for column in likely if "title" not in name_words(column.name)] or likely


def _are_names(texts: Sequence[str]) -> bool:
    """A product's name may praise it, but is long and in capitals."""
    return 2 * sum(len(words_in(text)) > 4 and not is_prose(text) for text in texts) > len(texts)


def _without_copies(columns: list[Column]) -> list[Column]:
    originals = [column for column in columns if not is_copy(column.name)]
    if not any(column.prose for column in originals):
        originals = columns
    return [c for i, c in enumerate(originals) if not c.cells or all(c.cells != o.cells for o in originals[:i])]


def _doubt(source: object, columns: Mapping[str, Column], candidates: Sequence[Column]) -> PromptasteError:
    could_be = f" It could be {quoted(list({column.name: None for column in candidates}))}." if candidates else ""
    return PromptasteError(
        f"Cannot tell which column of {source} holds the reviews.{could_be} Name it with --text-column, once for each "
        f"if there are several. {listing(list(columns))}"
    )
