"""The files that a config names, on their way from the machine that deploys it to workers that cannot see them."""

import json
import tempfile
from pathlib import Path

from promptaste.recipes import BUILT_IN, REMOVED_KEYS, load_recipe
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.recipe import Recipe
from promptaste.schemas.service import DomainConfig
from promptaste.store import inputs


def send_files(domain: DomainConfig) -> dict[str, Artifact]:
    """By their paths in the config."""
    named = [domain.reviews, *domain.gold]
    sent = {}
    if report := domain.report:
        named += [report.file, report.themes, report.topic_map, report.issues, report.namer]
        if report.model and Path(report.model).is_absolute():
            sent[report.model] = inputs.keep_model(Path(report.model))
    for path in map(Path, filter(None, named)):
        if path.is_absolute() and path.is_file():  # Gold can be a benchmark's name, and a topic map yet to be made.
            sent[str(path)] = inputs.keep([path])
    if domain.recipe not in BUILT_IN:
        with tempfile.TemporaryDirectory() as scratch:
            whole = Path(scratch, "recipe.json")  # With all that it extends.
            whole.write_text(load_recipe(domain.recipe).model_dump_json(), encoding="utf-8")
            sent[domain.recipe] = inputs.keep([whole])
    return sent


def recipe_here(domain: DomainConfig, sent: dict[str, Artifact]) -> Recipe | str:
    if domain.recipe not in sent:
        return domain.recipe
    # An earlier release may have sent it, with every key that it had.
    content = inputs.file_of(sent[domain.recipe]).read_bytes()
    return Recipe.model_validate(json.loads(content, object_hook=_without_removed_keys))


def _without_removed_keys(table: dict[str, object]) -> dict[str, object]:
    return {key: value for key, value in table.items() if key not in REMOVED_KEYS}


def with_files_here(domain: DomainConfig, sent: dict[str, Artifact]) -> DomainConfig:
    """The config with this machine's copies in place of the files that were sent."""
    if not sent:
        return domain

    def copy(path: Path | str | None) -> Path | None:
        return inputs.file_of(sent[str(path)]) if str(path) in sent else None

    if report := domain.report:
        copies = {
            "file": copy(report.file) or report.file,
            "themes": copy(report.themes) or report.themes,
            "topic_map": copy(report.topic_map),
            "issues": copy(report.issues),
            "namer": copy(report.namer) or report.namer,
            "model": str(inputs.folder_of(sent[report.model])) if report.model in sent else report.model,
        }
        report = report.model_copy(update=copies)
    gold = tuple(str(copy(name) or name) for name in domain.gold)
    return domain.model_copy(update={"reviews": copy(domain.reviews) or domain.reviews, "gold": gold, "report": report})
