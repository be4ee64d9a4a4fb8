"""A report's files: the page, its tables as CSV, and its topic map."""

from dataclasses import replace
from pathlib import Path

from promptaste.analysis.analysis import Analysis
from promptaste.analysis.options import ReportOptions
from promptaste.extraction.extractor import Extractor
from promptaste.files import check_output, write_text
from promptaste.grouping.topic_map import TopicMap
from promptaste.page.rendering import render
from promptaste.report.tables import TABLES
from promptaste.reviews.reader import ReviewTable
from promptaste.schemas.errors import PromptasteError
from promptaste.spreadsheets import write_csv


class Outputs:
    """The files of one report, checked before the work that fills them."""

    def __init__(self, page: Path, topic_map: Path | None, inputs: list[Path]) -> None:
        check_output(page, [".html", ".htm"], inputs)
        self.page = page
        self.topic_map = topic_map or page.with_name(f"{page.stem}-topics.csv")
        self.folder = page.with_name(f"{page.stem}-tables")
        if self.folder.is_file():
            raise PromptasteError(f"Cannot write the tables: {self.folder} is a file.")
        check_output(self.topic_map, [".csv"], inputs)
        for name in TABLES:
            check_output(self.folder / f"{name}.csv", [".csv"], [*inputs, self.topic_map])

    def write(self, analysis: Analysis) -> None:
        """An empty table is written too, so that none of an earlier report is left beside this one."""
        html = render(analysis, {"topic_map": self.topic_map.name, "tables": self.folder.name})
        # Read again, because it may have been edited during a long run.
        TopicMap(self.topic_map).save(analysis.topic_of, analysis.aspects)
        for name, table in TABLES.items():
            write_csv(self.folder / f"{name}.csv", *table(analysis))
        write_text(self.page, html)


def write_report(extractor: Extractor, file: ReviewTable, out: Path, options: ReportOptions) -> Analysis:
    outputs = Outputs(out, options.topic_map, file.paths)
    analysis = Analysis(extractor, file, replace(options, topic_map=outputs.topic_map))
    outputs.write(analysis)
    return analysis
