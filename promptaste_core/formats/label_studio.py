"""Pre-annotated Label Studio tasks out, and corrected ones back in as gold."""

import json
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from promptaste.files import write_text
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import POLARITIES, Example, Finding, Result, Span

ASPECT = "Aspect"
CONFIG = """\
<View>
  <Header value="Mark each aspect, mark each opinion with its polarity, and draw a relation between the two."/>
  <Header value="An opinion whose aspect is not named needs no relation."/>
  <Labels name="label" toName="text">
    <Label value="Aspect" background="#2563eb"/>
    <Label value="POS" background="#15803d"/>
    <Label value="NEG" background="#b91c1c"/>
    <Label value="NEU" background="#6b7280"/>
  </Labels>
  <Text name="text" value="$text"/>
</View>
"""


def tasks(results: Sequence[tuple[int, Result]], model: str) -> list[dict[str, Any]]:
    """One task per result and its row number."""
    return [
        {
            "data": {"text": r.text, "row": row},
            "predictions": [{"model_version": model, "result": _regions(r)}],
        }
        for row, r in results
    ]


def _regions(result: Result) -> list[dict[str, Any]]:
    regions = {}

    def region(span: Span, label: str) -> str:
        name, value = f"{label}_{span.start}_{span.end}", {**span.model_dump(), "labels": [label]}
        regions[name] = {"id": name, "from_name": "label", "to_name": "text", "type": "labels", "value": value}
        return name

    relations = [
        {
            "type": "relation",
            "from_id": region(t.opinion, t.polarity),
            "to_id": region(t.aspect, ASPECT),
            "direction": "right",
        }
        for t in result.triplets
    ]
    for remark in result.remarks:
        region(remark.opinion, remark.polarity)
    return [*regions.values(), *relations]


def parse_export(content: str, source: str) -> list[Example]:
    """The tasks that someone submitted. Predictions alone are the model's own output, and never count as gold."""
    examples = []
    where = source
    try:
        for number, task in enumerate(json.loads(content), start=1):
            where = f"{source}, task {task.get('id', number)}"
            text = task["data"]["text"]
            if submitted := [a for a in task.get("annotations", ()) if not a.get("was_cancelled")]:
                examples.append(_agreed(text, submitted))
    except (KeyError, TypeError, AttributeError, IndexError, json.JSONDecodeError):
        raise PromptasteError(f"{where} is not in Label Studio's format. Export as JSON, not JSON-MIN.") from None
    except ValueError as error:
        raise PromptasteError(f"{where}: {error}") from None
    if not examples:
        raise PromptasteError(f"{source} has no submitted annotation. Correct and submit its tasks in Label Studio.")
    return examples


def _agreed(text: str, annotations: Sequence[dict[str, Any]]) -> Example:
    """The ground truth, where one is marked. Choosing between other annotations is for the people who made them."""
    chosen = [annotation for annotation in annotations if annotation.get("ground_truth")] or annotations
    examples = [_example(text, annotation["result"]) for annotation in chosen]
    if len({frozenset(example.findings) for example in examples}) > 1:
        raise ValueError(f"its {len(chosen)} annotations differ. Mark one alone as ground truth, or delete the others.")
    return examples[0]


def _example(text: str, result: Sequence[dict[str, Any]]) -> Example:
    regions = {r["id"]: (r["value"]["labels"][0], _span(text, r["value"])) for r in result if r["type"] == "labels"}
    findings = []
    related: set[str] = set()
    for relation in (r for r in result if r["type"] == "relation"):
        ends = relation["from_id"], relation["to_id"]
        (kind, aspect), (polarity, opinion) = sorted((regions[end] for end in ends), key=lambda end: end[0] != ASPECT)
        if kind != ASPECT or polarity not in POLARITIES:
            raise ValueError(
                f"the relation of {aspect.text!r} and {opinion.text!r} must join an aspect and an opinion."
            )
        findings.append(Finding(aspect=aspect, opinion=opinion, polarity=polarity))
        related.update(ends)
    alone = [regions[region] for region in regions if region not in related]
    # A lone opinion is a remark, and a lone aspect is a leftover. Both together look like a forgotten relation.
    if len({label == ASPECT for label, _ in alone}) == 2:
        names = ", ".join(repr(span.text) for _, span in alone)
        raise ValueError(f"{names} have no relation. Draw one, or delete them.")
    findings += [Finding(opinion=span, polarity=label) for label, span in alone if label in POLARITIES]
    return Example.of(text, dict.fromkeys(findings), stage="labels")


def _span(text: str, value: dict[str, Any]) -> Span:
    """Without the spaces that a mouse selection takes along."""
    start, end = value["start"], value["end"]
    marked = text[start:end]
    if not marked.strip() or value.get("text", marked).replace("\\n", "\n").split() != marked.split():
        raise ValueError(f"the region {value.get('text', '')!r} is not at characters {start} to {end} of the text.")
    start += len(marked) - len(marked.lstrip())
    return Span.of(text, start, start + len(marked.strip()))


def check_replaceable(path: Path) -> None:
    """New tasks may replace old tasks, but never someone's corrections."""
    if path.exists() and b'"annotations"' in path.read_bytes():
        raise PromptasteError(f"{path} holds annotations. Choose another name.")


def write_config(tasks_file: Path) -> Path:
    """Beside the tasks, under the first name that holds no other file: the user never named it."""
    path, numbers = tasks_file.with_suffix(".xml"), count(2)
    while path.exists() and not (path.is_file() and path.read_bytes() == CONFIG.encode()):
        path = tasks_file.with_name(f"{tasks_file.stem}-{next(numbers)}.xml")
    write_text(path, CONFIG)
    return path
