"""The issue file: TOML that each report extends, and that users edit in between."""

import tomllib
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit

from promptaste.files import read_text, write_text
from promptaste.grouping.issue import Issue, merged_ids, new_id
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.issues import ISSUES_FORMAT, IssueBook, IssueEntry, Tally, Written
from promptaste.settings import validated

MAX_BYTES = 20_000_000
HEADING = f"""\
# The issues of a report. Edit this file and make the report again: all that you type is kept.
#
#   To rename an issue     change its name
#   To merge two           add  merge_into = "the-other-id"
#   To hide one            add  hide = true
#   To widen one           add clauses to its examples
#   To narrow one          add  not = ["a clause that does not belong"]
#   To add your own        add an [[issue]] with a name and a few examples
#
# `written` records what the program wrote, so that it can tell your changes from its own. Leave it as it is.

format = {ISSUES_FORMAT}
searched = ""
"""
_SETTINGS = ("kind", "serious", "merge_into")


class IssueFile:
    """With no path, or no file, it has no issues yet."""

    def __init__(self, path: Path | None) -> None:
        if path and path.exists() and path.stat().st_size > MAX_BYTES:
            raise PromptasteError(f"{path} is over {MAX_BYTES // 10**6} MB, and so is no issue file.")
        self._text = read_text(path) if path and path.exists() else ""
        try:
            values = tomllib.loads(self._text)
            if isinstance(values.get("format"), int) and values["format"] > ISSUES_FORMAT:
                raise PromptasteError(f"{path} was written by a newer PromptASTE. Upgrade to read it.")
            self.book = validated(IssueBook, values, f"The issue file {path}")
            self.issues = _issues(self.book.issue)
            merged_ids(self.issues)
        except ValueError as error:
            raise PromptasteError(f"Cannot read the issue file {path}: {error}.") from None

    def save(self, issues: Sequence[Issue], searched: str, runs: Sequence[Tally], path: Path) -> None:
        """Update what the program wrote, and add the new issues. All else stays as it was typed, comments too."""
        document = tomlkit.parse(self._text if self._text.strip() else HEADING)
        ours, tables = {issue.id: issue for issue in issues}, document.setdefault("issue", tomlkit.aot())
        for table, present in zip(tables, self.issues):
            table.setdefault("id", present.id)
            if "written" in table and present.id in ours:
                _update(table, ours[present.id], present)
        known = {issue.id for issue in self.issues}
        for issue in issues:
            if issue.is_new and issue.id not in known:
                table = tomlkit.table() if isinstance(tables, tomlkit.items.AoT) else tomlkit.inline_table()
                _update(table.add("id", issue.id), issue, Issue())
                tables.append(table)
        document.update(format=ISSUES_FORMAT, searched=searched, runs=_runs(runs))
        write_text(path, tomlkit.dumps(document))


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()) >> 8:06x}"


def _issues(entries: Sequence[IssueEntry]) -> list[Issue]:
    stated = [entry.id for entry in entries if entry.id]
    if len(taken := set(stated)) < len(stated):
        raise ValueError(f"two issues have the id {next(id for id in stated if stated.count(id) > 1)}")
    issues = []
    for entry in entries:
        written, checksums = entry.written, set(entry.written.examples.split())
        issue = Issue(**entry.model_dump(include={"name", "hide", *_SETTINGS}), unlike=list(entry.unlike))
        issue.id = entry.id or new_id(entry.name, taken)
        issue.reviews, issue.danger, issue.namer = written.reviews, written.danger, written.namer
        issue.search = written.search
        issue.examples = [example for example in entry.examples if _checksum(example) in checksums]
        issue.phrases = [example for example in entry.examples if example not in issue.examples]
        issue.typed = {key for key in _SETTINGS if not checksums or getattr(entry, key) != getattr(written, key)}
        if _checksum(entry.name) != written.name:
            issue.typed.add("name")
        if set(map(_checksum, entry.examples)) != checksums or not checksums:
            issue.typed.add("examples")
        if not issue.examples:
            issue.phrases.append(entry.name)
        taken.add(issue.id)
        issues.append(issue)
    return issues


def _update(table: Any, issue: Issue, present: Issue) -> None:
    """`present` is the issue as the table has it now, which may be newer than the run."""
    written = dict(table.get("written", {})) | {"search": issue.search, "danger": issue.danger, "namer": issue.namer}
    for key in ("name", *_SETTINGS):
        value = getattr(issue, key)
        if key not in present.typed | issue.typed and value != getattr(present, key):
            table[key], written[key] = value, _checksum(value) if key == "name" else value
    untouched = "examples" not in present.typed and not ("examples" in table and "#" in table["examples"].as_string())
    if untouched and issue.examples != present.examples:
        table["examples"] = tomlkit.item(issue.examples).multiline(True)
        written |= {"examples": " ".join(map(_checksum, issue.examples)), "reviews": issue.reviews}
    table["written"] = _inline(Written.model_validate(written).model_dump(exclude_defaults=True))


def _runs(runs: Sequence[Tally]) -> Any:
    array = tomlkit.array().multiline(True)
    array.extend(_inline(run.model_dump(exclude_none=True) | {"counts": _inline(run.counts)}) for run in runs)
    return array


def _inline(values: dict[str, Any]) -> Any:
    table = tomlkit.inline_table()
    table.update(values)
    return table
