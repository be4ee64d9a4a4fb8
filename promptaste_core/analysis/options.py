"""What users can ask of a report, and the columns that this comes to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from promptaste.analysis.scales import Ratings, Scale, on_found_scale, on_stated_scale
from promptaste.reviews.columns import quoted, resolve
from promptaste.reviews.dates import DateOrder, parse_dates
from promptaste.reviews.names import asks_for, name_words
from promptaste.reviews.ratings import parse_ratings
from promptaste.reviews.reader import ReviewTable
from promptaste.reviews.vocabulary import WORDS
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.service import ColumnRole
from promptaste.statistics.groups import Grouping

MOST_SITES = 20


@dataclass(frozen=True)
class ReportOptions:
    date_column: str | None = None
    date_order: DateOrder | None = None
    by: Sequence[str] = ()
    topic_map: Path | None = None
    title: str | None = None
    rating_column: str | None = None
    themes: Path | Mapping[str, Sequence[str]] | None = None
    """Example phrases by theme, or a TOML file of them."""
    issues: Path | None = None
    namer: Path | None = None
    column_roles: Mapping[str, str] = field(default_factory=dict)
    rating_scale: str | None = None
    """The worst rating and the best, as in `1..5`."""
    keep_personal: bool = False


class Columns:
    """The columns that a report reads. One that was found, and not asked for, never stops it."""

    def __init__(self, file: ReviewTable, options: ReportOptions) -> None:
        self._file = file
        self.text = file.text_columns
        self.roles = _roles(file, options.column_roles)
        self.by = list(dict.fromkeys(resolve(name, file.columns, file.source) for name in options.by))
        self.faults: list[str] = []
        self.days: dict[str, date]
        asked = options.date_column or (file.date_column if options.date_order else None)
        self.date, self.days = self._read(
            asked, file.date_column, partial(parse_dates, order=options.date_order), "There is no trend."
        )
        self.scale = None if options.rating_scale is None else Scale.read(options.rating_scale)
        self._tops: list[float] = []
        asked = options.rating_column or (file.rating_column if self.scale else None)
        self.rating, self.ratings = self._read(asked, file.rating_column, self._parse_ratings, "No rating is used.")
        sites = (c for c in file.sampled if WORDS.sources.intersection(name_words(c.name)) and c.name not in self.by)
        self.source = next((c.name for c in sites if len(set(c.cells)) <= MOST_SITES), None)
        """The column that names each review's site, whose scale may be its own."""
        self.keep_personal = options.keep_personal

    def _parse_ratings(self, values: set[str], column: str) -> dict[str, float]:
        ratings, self._tops = parse_ratings(values, column, self.scale and max(self.scale))
        return ratings

    def rated(self, numbers: np.ndarray, tones: np.ndarray, sources: Sequence[Grouping]) -> Ratings:
        """Each review's number as a rating."""
        if self.scale:
            return on_stated_scale(numbers, self.scale)
        ratings = on_found_scale(numbers, tones, sources, min(self._tops, default=None))
        if self._tops[1:]:
            tops = " and ".join(f"{top:g}" for top in self._tops)
            ratings.notices.append(f"Ratings are out of {tops}. All are brought to a scale out of {self._tops[0]:g}.")
        return ratings

    def _read[T](
        self, asked: str | None, found: str | None, read: Callable[[set[str], str], dict[str, T]], loss: str
    ) -> tuple[str | None, dict[str, T]]:
        column = resolve(asked, self._file.columns, self._file.source) if asked else found
        try:
            return column, read(self._file.distinct(column), column) if column else {}
        except PromptasteError as error:
            if asked:
                raise
            self.faults.append(f"{loss} {error}")
            return None, {}

    def describe(self, scale: Scale | None) -> str:
        parts = [
            self._file.describe(),
            f"Roles: {', '.join(f'{column[:100]!r} is {role}' for column, role in self.roles.items())}.",
            f"Dates from {self.date!r}." if self.date else "No dates are used; see --date-column.",
            f"Ratings from {self.rating!r}, on a scale of {scale}."
            if self.rating and scale
            else "No ratings are used; see --rating-column.",
        ]
        if self._file.id_column:
            parts.append(f"Ids from {self._file.id_column!r}.")
        if self.by:
            parts.append(f"Groups from {quoted(self.by)}.")
        return " ".join(parts)


def _roles(file: ReviewTable, stated: Mapping[str, str]) -> dict[str, ColumnRole]:
    labels = {column.name: column.label for column in file.sampled}
    roles = {column: asks_for(labels[column]) for column in file.text_columns}
    known: dict[str, ColumnRole] = {role: role for role in get_args(ColumnRole)}
    for name, role in stated.items():
        if (column := resolve(name, file.columns, file.source)) not in roles:
            raise PromptasteError(f"{column!r} is not read as text, so it has no role. Name it with --text-column.")
        if role not in known:
            raise PromptasteError(f"The role of {column!r} must be one of {', '.join(known)}, not {role!r}.")
        roles[column] = known[role]
    return roles
