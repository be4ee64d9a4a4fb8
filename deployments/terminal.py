"""What the command line shows: progress, scores, and the summary of a build."""

import logging
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
from rich.table import Table

from promptaste import progress

if TYPE_CHECKING:
    from promptaste.running.rows import Account
    from promptaste.schemas.manifest import Artifact
    from promptaste.schemas.model import Version
    from promptaste.schemas.scores import Evaluation

out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


class _Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        err.print(printable(record.getMessage()))


@contextmanager
def progress_bars() -> Iterator[None]:
    """A bar for each loop that is running, and a line for each finished stage."""
    logger = logging.getLogger("promptaste")
    logger.handlers, logger.propagate = [_Log()], False
    logger.setLevel(logging.INFO)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bars: dict[str, TaskID] = {}
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal, redirect_stdout=False) as display:

        def show(description: str, done: int, total: int) -> None:
            if description not in bars:
                bars[description] = display.add_task(description)
            display.update(bars[description], completed=done, total=total)
            if done >= total:
                display.remove_task(bars.pop(description))

        with progress.watched_by(show):
            yield


def show_scores(evaluations: Sequence["Evaluation"]) -> None:
    for evaluation in evaluations:
        out.print(f"\n{printable(evaluation.gold)}: {evaluation.texts:,} texts")
        table = Table("Measure", "Precision", "Recall", "F1", "Gold", box=None)
        for measure, score in evaluation.scores.items():
            table.add_row(measure, *(f"{v:.1f}" for v in (score.precision, score.recall, score.f1)), str(score.gold))
        out.print(table)
        if evaluation.read_as_praise is not None:
            out.print(f"{evaluation.read_as_praise:.1f}% of the complaints were read only as praise.")


def show_decision(domain: str, version: "Version") -> None:
    if not version.decision.promoted:
        out.print("It did not become the current version:")
        for failure in version.decision.failures:
            out.print(printable(f"  {failure}"))
        out.print(f"To use it anyway: promptaste rollback {shlex.quote(domain)} {version.number}")


def show_data(data: "Artifact") -> None:
    from promptaste.formats.data_set import Statistics, describe
    from promptaste.schemas.triplets import Example
    from promptaste.store.artifacts import rows

    statistics = Statistics()
    total = sum(1 for _ in statistics.counting(rows(Example, data)))
    out.print(f"\n{total:,} sentences with {statistics.polarities.total():,} triplets, such as:")
    for example in {example.stage: example for example in statistics.samples}.values():
        out.print(printable(f"  {example.text}\n      {describe(example)}"))
    out.print(printable(f"Top aspects: {', '.join(text for text, _ in statistics.aspects.most_common(12))}"))


def show_account(account: "Account") -> None:
    found = f"{account.triplets:,} triplets and {account.remarks:,} remarks"
    err.print(f"{account} {found}. {account.computed:,} texts were new to the model.")
    if account.not_english:
        err.print(f"{account.not_english:,} rows seem not to be in English, and have no findings.")
