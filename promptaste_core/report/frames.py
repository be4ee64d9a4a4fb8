"""The report for Python users: tables as data frames."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from os import PathLike
from pathlib import Path

import pandas as pd

from promptaste.analysis.analysis import Analysis
from promptaste.analysis.options import ReportOptions
from promptaste.extraction.extractor import Extractor
from promptaste.page.digest import digest
from promptaste.page.rendering import render
from promptaste.report.outputs import Outputs
from promptaste.report.tables import TABLES
from promptaste.reviews.reader import ReviewTable
from promptaste.schemas.errors import PromptasteError


class Report:
    """Each table is that of `promptaste report`. In a notebook it shows as the page."""

    reviews: pd.DataFrame
    findings: pd.DataFrame
    issues: pd.DataFrame
    strengths: pd.DataFrame
    problems: pd.DataFrame
    flags: pd.DataFrame
    themes: pd.DataFrame
    complaints: pd.DataFrame
    praise: pd.DataFrame
    topics: pd.DataFrame
    trend: pd.DataFrame
    breakdown: pd.DataFrame

    def __init__(
        self, extractor: Extractor, source: object, text_columns: Sequence[str], options: ReportOptions
    ) -> None:
        table = ReviewTable(given := as_table(source), text_columns)
        analysis = self._analysis = Analysis(extractor, table, options)
        self._extractor, self._table = extractor, table
        self.notices = [analysis.reading, *analysis.notices]
        """The columns that were taken, and what was left out."""
        for name, make in TABLES.items():
            header, rows = make(analysis)
            setattr(self, name, pd.DataFrame(list(rows), columns=list(header)))
        self.reviews = self.reviews.astype({"date": "datetime64[s]", "rating": float})
        if isinstance(given, pd.DataFrame):
            for frame in (self.reviews, self.findings):
                frame.index = given.index.take(frame["row"].to_numpy(int) - 1)

    @property
    def digest(self) -> str:
        """In Markdown."""
        return digest(self._analysis)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page and the files beside it. It follows an issue file that is there, as the command does."""
        analysis = self._analysis
        outputs = Outputs(Path(path), analysis.options, self._table.paths)
        if not analysis.options.issues and outputs.issues.exists():
            analysis = Analysis(self._extractor, self._table, replace(analysis.options, issues=outputs.issues))
        outputs.write(analysis)

    def __repr__(self) -> str:
        return f"<Report on {len(self.reviews):,} reviews, with the tables {', '.join(TABLES)}>"

    def _repr_html_(self) -> str:
        return (
            '<iframe title="Report" sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{escape(render(self._analysis))}"></iframe>'
        )


def as_table(source: object) -> Path | pd.DataFrame:
    if isinstance(source, str | PathLike):
        return Path(source)
    if isinstance(source, pd.Series | list | tuple):
        return pd.DataFrame({"text": source}, dtype=object)
    if not isinstance(source, pd.DataFrame):
        raise PromptasteError(f"Reviews must be a file, a DataFrame or a list of texts, not {type(source).__name__}.")
    return source
