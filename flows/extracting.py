"""From a review file to triplets or a report. On a pool, the file's shards are read side by side."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from promptaste.analysis.options import ReportOptions
from promptaste.files import check_output
from promptaste.flows.factory_flow import factory_flow
from promptaste.report.outputs import write_report
from promptaste.reviews.reader import ReviewTable
from promptaste.running.rows import Account
from promptaste.running.writer import SUFFIXES, write_results
from promptaste.store.pruning import lease
from promptaste.tasks.extraction import load_for_shards, remember_shards


@factory_flow("extract {model}")
def extract(
    model: str | Path,
    file: Path,
    out: Path,
    text_columns: Sequence[str] = (),
    threshold: float | None = None,
    device: str = "cpu",
) -> Account:
    """As `promptaste extract`."""
    with lease():
        extractor, reviews = load_for_shards(model, threshold, device), ReviewTable(file, text_columns)
        check_output(out, SUFFIXES, [file])
        computed = remember_shards(extractor, reviews, device)
        return replace(write_results(extractor, reviews, out), computed=computed)


@factory_flow("report {model}")
def report(
    model: str | Path,
    file: Path,
    out: Path,
    text_columns: Sequence[str] = (),
    threshold: float | None = None,
    options: ReportOptions | None = None,
    device: str = "cpu",
) -> Account:
    """As `promptaste report`."""
    with lease():
        extractor, reviews = load_for_shards(model, threshold, device), ReviewTable(file, text_columns)
        computed = remember_shards(extractor, reviews, device)
        return replace(write_report(extractor, reviews, out, options or ReportOptions()).account, computed=computed)
