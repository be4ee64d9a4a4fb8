"""A report's files: the page, its digest, its tables as CSV, its issue file and its topic map."""

from dataclasses import replace
from pathlib import Path

from promptaste.analysis.analysis import Analysis
from promptaste.analysis.options import ReportOptions
from promptaste.extraction.extractor import Extractor
from promptaste.files import atomic_paths, check_output, write_text
from promptaste.grouping.issue_file import IssueFile
from promptaste.grouping.topic_map import TopicMap
from promptaste.page.digest import SIGNATURE, digest
from promptaste.page.rendering import render
from promptaste.report.tables import TABLES
from promptaste.reviews.reader import ReviewTable
from promptaste.schemas.errors import PromptasteError
from promptaste.spreadsheets import write_csv


class Outputs:
    """The files of one report, checked before the work that fills them."""

    def __init__(self, page: Path, options: ReportOptions, inputs: list[Path]) -> None:
        check_output(page, [".html", ".htm"], inputs)
        self.page, self.digest = page, page.with_suffix(".md")
        self.topic_map = options.topic_map or page.with_name(f"{page.stem}-topics.csv")
        self.issues = options.issues or page.with_name(f"{page.stem}-issues.toml")
        self.folder = page.with_name(f"{page.stem}-tables")
        if self.folder.is_file():
            raise PromptasteError(f"Cannot write the tables: {self.folder} is a file.")
        check_output(self.topic_map, [".csv"], inputs)
        check_output(self.issues, [".toml"], inputs)
        # The user never named the digest's file, so it may replace a digest and nothing else.
        if self.digest.exists() and not (self.digest.is_file() and SIGNATURE.encode() in self.digest.read_bytes()):
            raise PromptasteError(
                f"{self.digest} is in the way of the report's digest. Move it, or choose another name."
            )
        self.tables = {name: self.folder / f"{name}.csv" for name in TABLES}
        for path in self.tables.values():
            check_output(path, [".csv"], [*inputs, self.topic_map])

    def write(self, analysis: Analysis) -> None:
        """An empty table is written too, so that none of an earlier report is left beside this one."""
        html = render(
            analysis, {"issues": self.issues.name, "topic_map": self.topic_map.name, "tables": self.folder.name}
        )
        with atomic_paths([self.issues, self.topic_map, *self.tables.values(), self.digest, self.page]) as new:
            for name, table in TABLES.items():
                write_csv(new[self.tables[name]], *table(analysis))
            write_text(new[self.digest], digest(analysis))
            write_text(new[self.page], html)
            # Both are read again, and last, because they may have been edited during a long run.
            complaints = analysis.complaints
            IssueFile(self.issues).save(complaints.issues, complaints.searched, analysis.runs, new[self.issues])
            TopicMap(self.topic_map).save(analysis.topic_of, analysis.aspects, new[self.topic_map])


def write_report(extractor: Extractor, file: ReviewTable, out: Path, options: ReportOptions) -> Analysis:
    outputs = Outputs(out, options, file.paths)
    analysis = Analysis(extractor, file, replace(options, topic_map=outputs.topic_map, issues=outputs.issues))
    outputs.write(analysis)
    return analysis
