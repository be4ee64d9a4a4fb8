"""Commands that apply a model to reviews. None of them needs Prefect or torch."""

import filecmp
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer

import promptaste
from promptaste.deployments.options import Device, Input, Model, ModelAndInput, Seed, TextColumns, Threshold
from promptaste.schemas.errors import PromptasteError

app = Typer()


@contextmanager
def _as_file(source: Path, suffix: str, out: Path | None) -> Iterator[Path]:
    """Readers pass over a file more than once, so standard input is spooled."""
    if str(source) != "-":
        yield source
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"stdin.{suffix}"
        with path.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        # By content, because a pipe does not say which file feeds it.
        if out and out.is_file() and filecmp.cmp(path, out, shallow=False):
            raise PromptasteError(f"Cannot write {out}: it is the input. Choose another name.")
        yield path


def _model_and_input(names: list[str]) -> tuple[str | None, Path]:
    if len(names) > 2:
        raise PromptasteError(f"Name one file of reviews, with at most one model before it, not {len(names)} things.")
    return names[0] if len(names) == 2 else None, Path(names[-1])


@app.command()
def extract(
    names: ModelAndInput,
    out: Annotated[Path | None, Option(help="A .jsonl, .csv or .parquet file. Default: JSON Lines on stdout.")] = None,
    text_columns: TextColumns = None,
    threshold: Threshold = None,
    stdin_format: Annotated[
        Literal["txt", "csv", "tsv", "json", "jsonl"], Option(help="What standard input holds.")
    ] = "txt",
    device: Device = "cpu",
) -> None:
    """Extract the triplets of every review in a file, or in standard input if INPUT is -."""
    from promptaste.deployments.terminal import err, printable, progress_bars, show_account
    from promptaste.files import check_output
    from promptaste.reviews.reader import ReviewTable
    from promptaste.running.rows import Account, extract_rows
    from promptaste.running.writer import SUFFIXES, json_lines, write_results
    from promptaste.store.first_run import general_model

    model, source = _model_and_input(names)
    out = None if str(out) == "-" else out
    with _as_file(source, stdin_format, out) as path:
        file, account = ReviewTable(path, text_columns or ()), Account()
        if out:
            check_output(out, SUFFIXES, file.paths)
        extractor = promptaste.load(model or general_model(), threshold, device)
        if file.columns != ["text"]:
            err.print(printable(file.describe()))
        if out is None:
            sys.stdout.writelines(json_lines(file, extract_rows(extractor, file, account, mark_repeats=False)))
        else:
            with progress_bars():
                account = write_results(extractor, file, out)
    show_account(account)


@app.command()
def report(
    names: ModelAndInput,
    out: Annotated[Path, Option(help="The page to write.")] = Path("report.html"),
    text_columns: TextColumns = None,
    date_column: Annotated[str | None, Option(help="Show trends by this column. One named date is found.")] = None,
    date_order: Annotated[
        Literal["day-first", "month-first", "year-first"] | None, Option(help="How to read 01/02/2024.")
    ] = None,
    rating_column: Annotated[
        str | None, Option(help="Rank problems by this column. One named rating is found.")
    ] = None,
    by: Annotated[list[str] | None, Option(help="Break the findings down by this column. Can be repeated.")] = None,
    topic_map: Annotated[Path | None, Option(help="The topic map to use and extend. Default: beside the page.")] = None,
    themes: Annotated[Path | None, Option(help="A TOML file of your own themes, with example phrases.")] = None,
    issues: Annotated[Path | None, Option(help="The issue file to use and extend. Default: beside the page.")] = None,
    namer: Annotated[Path | None, Option(help="A TOML file with an endpoint, to send clauses to for names.")] = None,
    column_roles: Annotated[
        list[str] | None,
        Option("--column-role", metavar="C=ROLE", help="open, likes, dislikes or suggestions. Can be repeated."),
    ] = None,
    rating_scale: Annotated[
        str | None, Option(metavar="LOW..HIGH", help="The worst rating and the best. Others count as none.")
    ] = None,
    keep_personal: Annotated[
        bool, Option("--keep-personal", help="Do not mask e-mail addresses, phone numbers and card numbers.")
    ] = False,
    title: str | None = None,
    threshold: Threshold = None,
    device: Device = "cpu",
) -> None:
    """Write a page of what to fix first, with the reviews behind each figure, and its tables as CSV."""
    from promptaste.analysis.options import Columns, ReportOptions
    from promptaste.deployments import terminal
    from promptaste.report.outputs import Outputs, write_report
    from promptaste.reviews.reader import ReviewTable
    from promptaste.store.first_run import general_model

    if any("=" not in stated for stated in column_roles or ()):
        raise PromptasteError("--column-role takes a column and its role, as in --column-role cons=dislikes.")
    roles = dict(stated.rpartition("=")[::2] for stated in column_roles or ())
    options = ReportOptions(
        date_column,
        date_order,
        by or (),
        topic_map,
        title,
        rating_column,
        themes,
        issues,
        namer,
        roles,
        rating_scale,
        keep_personal,
    )
    model, source = _model_and_input(names)
    file = ReviewTable(source, text_columns or ())
    model = model or general_model(lambda: (Columns(file, options), Outputs(out, options, file.paths)))
    with terminal.progress_bars():
        analysis = write_report(promptaste.load(model, threshold, device), file, out, options)
    terminal.show_account(analysis.account)
    for line in (analysis.reading, *analysis.notices):
        terminal.err.print(terminal.printable(line))
    terminal.out.print(f"The report is in {out}")


@app.command()
def columns(source: Input) -> None:
    """Show each column's likeliest role, and the signs for it. A role needs 10 points."""
    from promptaste.deployments.terminal import out, printable
    from promptaste.reviews.reader import Survey
    from promptaste.reviews.roles import explained

    out.print(printable("\n".join(explained(Survey(source).sampled))))


@app.command()
def sample(
    model: Model,
    source: Input,
    out: Annotated[Path, Option(help="The .json file of tasks. The labelling config goes beside it, as .xml.")],
    size: Annotated[int, Option(min=1)] = 100,
    text_columns: TextColumns = None,
    seed: Seed = 0,
) -> None:
    """Export a random sample as pre-annotated Label Studio tasks, to check and correct."""
    from promptaste.files import check_output, write_text
    from promptaste.formats import label_studio
    from promptaste.reviews.reader import ReviewTable
    from promptaste.reviews.sampling import sample_texts

    check_output(out, [".json"], [source])
    label_studio.check_replaceable(out)
    extractor = promptaste.load(model)
    rows, texts = zip(*sample_texts(ReviewTable(source, text_columns or ()), size, seed))
    results = extractor.extract(text.encode(errors="replace").decode() for text in texts)
    write_text(out, json.dumps(label_studio.tasks(list(zip(rows, results)), extractor.info.id), indent=1))
    config = label_studio.write_config(out)
    print(f"{len(rows)} tasks are in {out}, and their labelling config in {config}")


@app.command()
def serve(
    model: Model,
    host: Annotated[str, Option(help="Any address but loopback needs a token in PROMPTASTE_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    threshold: Threshold = None,
    device: Device = "cpu",
) -> None:
    """Serve a model over HTTP. A domain's name follows its current version."""
    from promptaste.deployments import http
    from promptaste.deployments.following import ServedModel

    served = ServedModel(model, threshold, device)
    http.serve(lambda: served.extractor, host, port, os.environ.get("PROMPTASTE_TOKEN") or None)
