"""An analysis as one self-contained page, with its tables as CSV and its topic map."""

import hashlib
from base64 import b64encode
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from promptaste.extraction.extractor import Extractor
from promptaste.files import check_output, write_text
from promptaste.report import charts, findings, outline, rankings, themes
from promptaste.report.analysis import Analysis
from promptaste.report.evidence import Evidence
from promptaste.report.options import ReportOptions
from promptaste.report.tables import TABLES
from promptaste.report.topic_map import TopicMap
from promptaste.reviews.reader import ReviewFile
from promptaste.reviews.writer import write_csv
from promptaste.schemas.errors import PromptasteError

TEMPLATES = Path(__file__).with_name("templates")
SCRIPTS = ("selection.js", "cards.js", "explorer.js")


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
        html = render(analysis, self)
        # Read again, because it may have been edited during a long run.
        TopicMap(self.topic_map).save(analysis.topic_of, analysis.aspects)
        for name, table in TABLES.items():
            write_csv(self.folder / f"{name}.csv", *table(analysis))
        write_text(self.page, html)


def write_report(extractor: Extractor, file: ReviewFile, out: Path, options: ReportOptions) -> Analysis:
    outputs = Outputs(out, options.topic_map, [file.path])
    analysis = Analysis(extractor, file, replace(options, topic_map=outputs.topic_map))
    outputs.write(analysis)
    return analysis


def render(analysis: Analysis, outputs: Outputs | None = None) -> str:
    script = "".join((TEMPLATES / name).read_text(encoding="utf-8") for name in SCRIPTS)
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,}".format, "percent": _percent}
    environment.globals |= {
        "a": analysis,
        "index": analysis.index,
        "total": len(analysis.reviews),
        "evidence": Evidence(analysis),
        "ratings": analysis.ratings[np.isfinite(analysis.ratings)],
        "outputs": outputs,
        "today": date.today(),
        "script": script,
        "script_hash": b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "charts": charts,
        "outline": outline,
        "rankings": rankings,
        "themes": themes,
        **{name: getattr(findings, name) for name in ("Subject", "ANY_FINDING", "COMPLAINT", "PRAISE")},
    }
    return environment.get_template("report.html.jinja").render()


def _percent(part: float, whole: float = 1) -> str:
    """Never 0% of some, nor 100% of nearly all."""
    share = 100 * part / whole if whole else 0
    if 0 < share < 0.5:
        return "<1%"
    return ">99%" if 99.5 <= share < 100 else f"{share:.0f}%"
