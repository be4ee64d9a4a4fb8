"""An analysis as one self-contained page."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from datetime import date
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from promptaste.analysis import findings, rankings
from promptaste.analysis.analysis import Analysis
from promptaste.grouping.theme_examples import OTHER
from promptaste.page import charts, figures, outline
from promptaste.page.evidence import Evidence

TEMPLATES = Path(__file__).with_name("templates")
SCRIPTS = ("selection.js", "cards.js", "explorer.js")


def render(analysis: Analysis, outputs: Mapping[str, str] | None = None) -> str:
    """`outputs` names the files beside the page."""
    script = "".join((TEMPLATES / name).read_text(encoding="utf-8") for name in SCRIPTS)
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "n": "{:,}".format,
        "percent": figures.percent,
        "day": figures.day,
        "reviews": figures.reviews,
    }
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
        "OTHER": OTHER,
        **{
            name: getattr(findings, name)
            for name in ("Subject", "ANY_FINDING", "COMPLAINT", "PRAISE", "VERDICT", "UNASSIGNED")
        },
    }
    return environment.get_template("report.html.jinja").render()
