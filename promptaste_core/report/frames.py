"""The report for Python users: tables as data frames."""

import json
import tempfile
from collections.abc import Sequence
from html import escape
from os import PathLike
from pathlib import Path

import pandas as pd

from promptaste.extraction.extractor import Extractor
from promptaste.report.analysis import Analysis
from promptaste.report.options import ReportOptions
from promptaste.report.page import Outputs, render
from promptaste.report.tables import TABLES
from promptaste.reviews.reader import ReviewFile
from promptaste.schemas.errors import PromptasteError


class Report:
    """Each table is that of `promptaste report`. In a notebook it shows as the page."""

    reviews: pd.DataFrame
    findings: pd.DataFrame
    problems: pd.DataFrame
    flags: pd.DataFrame
    themes: pd.DataFrame
    complaints: pd.DataFrame
    praise: pd.DataFrame
    topics: pd.DataFrame
    trend: pd.DataFrame
    breakdown: pd.DataFrame

    def __init__(self, analysis: Analysis, inputs: list[Path], index: "pd.Index[int] | None" = None) -> None:
        self._analysis, self._inputs = analysis, inputs
        self.notices = [str(analysis.columns), *analysis.notices]
        """The columns that were taken, and what was left out."""
        for name, table in TABLES.items():
            header, rows = table(analysis)
            setattr(self, name, pd.DataFrame(list(rows), columns=list(header)))
        self.reviews = self.reviews.astype({"date": "datetime64[s]", "rating": float})
        if index is not None:
            for frame in (self.reviews, self.findings):
                frame.index = index.take(frame["row"].to_numpy(int) - 1)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page, with its tables and topic map, as `promptaste report --out` does."""
        Outputs(Path(path), self._analysis.options.topic_map, self._inputs).write(self._analysis)

    def __repr__(self) -> str:
        return f"<Report on {len(self.reviews):,} reviews, with the tables {', '.join(TABLES)}>"

    def _repr_html_(self) -> str:
        return (
            '<iframe title="Report" sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{escape(render(self._analysis))}"></iframe>'
        )


def analyse_source(extractor: Extractor, source: object, text_columns: Sequence[str], options: ReportOptions) -> Report:
    if isinstance(source, str | PathLike):
        return Report(Analysis(extractor, ReviewFile(Path(source), text_columns), options), [Path(source)])
    if isinstance(source, pd.Series | list | tuple):
        source = pd.DataFrame({"text": source}, dtype=object)
    if not isinstance(source, pd.DataFrame):
        raise PromptasteError(f"Reviews must be a file, a DataFrame or a list of texts, not {type(source).__name__}.")
    if source.empty or not source.columns.map(str).is_unique:
        raise PromptasteError("The DataFrame must have rows, and a different name for each column.")
    # Through a file, so that columns, dates and ratings are found exactly as in an export.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "DataFrame.jsonl"
        cells = source.astype(object).where(source.notna(), None)
        with path.open("w", encoding="ascii") as file:
            for row in cells.itertuples(index=False, name=None):
                file.write(json.dumps(dict(zip(map(str, source.columns), map(_plain, row))), default=str) + "\n")
        try:
            analysis = Analysis(extractor, ReviewFile(path, text_columns), options)
        except PromptasteError as error:
            raise PromptasteError(str(error).replace(str(path), "the DataFrame")) from None
    analysis.source = "A data frame"
    return Report(analysis, [], source.index)


def _plain(cell: object) -> object:
    """A gap makes floats of a column of whole numbers, and branch 7 must not become 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
