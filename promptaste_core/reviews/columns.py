"""A column's score for each role, from its name and a sample of its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from promptaste.reviews import dates, names, ratings
from promptaste.reviews.cells import is_choice, is_prose, judges, words_in
from promptaste.reviews.vocabulary import WORDS, Role, Signs, points
from promptaste.schemas.errors import PromptasteError
from promptaste.text.screening import screen
from promptaste.text.voices import is_reply

PROSE_SHARE = 0.3
MANY_VALUES = 50
LONGEST_CHOICE = 7
"""In words: a longer answer was typed rather than chosen from a list."""


@dataclass(eq=False)
class Column:
    name: str
    label: str
    """The question that a second header row gives it, or else its name."""
    cells: list[str]
    """The first filled ones."""

    def points(self, role: Role) -> dict[str, float]:
        if role == "date":
            return points(self._date_signs(), role)
        if role == "rating":
            return points(self._rating_signs(), role)
        if role == "author":
            words = set(names.name_words(self.name)) - {"id"}
            many = words and words <= WORDS.persons and 3 * len(set(self.cells)) >= len(self.cells)
            return points({"is named as the reviewer, and holds many different ones": many}, role)
        return points(names.id_signs(self.name) if role == "id" else self._text_signs, role)

    def score(self, role: Role) -> float:
        return sum(self.points(role).values())

    @cached_property
    def texts(self) -> list[str]:
        return [cell for cell in self.cells if words_in(cell) and not screen(cell)]

    @cached_property
    def prose_count(self) -> int:
        return sum(map(is_prose, self.texts))

    @property
    def prose(self) -> bool:
        return self.prose_count > 0 and self.prose_count >= PROSE_SHARE * len(self.texts)

    @cached_property
    def varied(self) -> bool:
        """Unlike a product's name or a survey's choices, which come again and again."""
        return len(set(self.texts)) > min(len(self.texts) / 2, MANY_VALUES)

    @cached_property
    def opinionated(self) -> bool:
        return any(self.texts) and sum(map(judges, self.texts)) >= len(self.texts) / 5

    @cached_property
    def name_signs(self) -> Signs:
        """Those on text and titles that hold, of its label or else of its name."""
        signs = names.text_signs(self.label if any(names.text_signs(self.label).values()) else self.name)
        return {sign: holds for sign, holds in signs.items() if holds}

    @cached_property
    def _text_signs(self) -> Signs:
        words = set(names.name_words(self.name))
        texts, prose, varied, opinionated = self.texts, self.prose, self.varied, self.opinionated
        question, title = names.is_question(self.label), "is named as a title" in self.name_signs
        open_question = question and (WORDS.sides | WORDS.body).intersection(names.name_words(self.label))
        side = not self.name_signs and words & WORDS.possible_sides
        long = any(len(words_in(text)) > LONGEST_CHOICE and is_prose(text) for text in texts)
        stated_title = title and words & WORDS.review_titles
        # A product's name may praise it, but is long and in capitals.
        are_names = title and 2 * sum(len(words_in(text)) > 4 and not is_prose(text) for text in texts) > len(texts)
        telling = title and not stated_title and varied and opinionated and not are_names
        return {
            **self.name_signs,
            "asks for likes or comments, and the answers vary": open_question and varied,
            "is a question with few different answers": question and not varied,
            "is named as a good or bad side, and holds varied prose": side and varied and prose,
            "holds prose": prose,
            "holds varied prose": prose and varied,
            "holds varied opinions": prose and varied and opinionated,
            "holds long sentences": long and (prose or self.name_signs),
            "is named as a reason, and holds a few that are offered": "reason" in words and not varied,
            "holds dates": dates.are_dates(self.cells, numbers=False),
            "holds a few labels": not (varied or prose or words & WORDS.sides),
            "holds only points of a scale, or no words": all(map(is_choice, texts)),
            "holds a company's replies": 2 * sum(map(is_reply, texts)) > len(texts),
            "is named as the review's title, and says something": stated_title and (len(set(texts)) > 1 or opinionated),
            "holds varied opinions that are no names": telling,
            "is a summary or a subject, as no product's name is": telling and "title" not in words,
        }

    def _date_signs(self) -> Signs:
        named = names.date_signs(f"{self.name} {self.label}")
        dated = dates.are_dates(self.cells, numbers=bool(named["is named as a time"]))
        expected = self.cells and ("date" in names.name_words(self.name) or dates.are_relative(self.cells))
        # Reading such a column fails with the reason why there is no trend.
        named = {**named, **names.rating_signs(self.name)}
        return {**named, "holds dates": dated, "should hold dates, but they cannot be read": expected and not dated}

    def _rating_signs(self) -> Signs:
        rated = ratings.are_ratings(self.cells)
        # A place's stars are the same in each of its reviews.
        varied = rated and len(set(self.cells)) > 1
        averages = (
            rated
            and all(re.fullmatch(r"\d\.\d+", cell) for cell in self.cells)
            and {c[-1] for c in self.cells} - set("05")
        )
        return {
            **names.rating_signs(self.label),
            "holds averages": averages,
            "holds ratings": rated,
            "holds different ratings": varied,
        }


def resolve(name: str, columns: Sequence[str], source: object) -> str:
    """The column of that name, whatever its case and spacing."""
    matches = [name] if name in columns else [column for column in columns if names.plain(column) == names.plain(name)]
    if len(matches) != 1:
        problem = "several columns like" if matches else "no column"
        raise PromptasteError(f"{source} has {problem} {name!r}. Columns found: {quoted(columns)}.")
    return matches[0]


def quoted(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:100]) for column in columns[:100])
