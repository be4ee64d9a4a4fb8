"""Reading the service's config file, and checking all that can be checked before a run."""

from collections import Counter
from pathlib import Path

from prefect.client.schemas.schedules import CronSchedule
from pydantic import ValidationError

from promptaste.analysis.scales import Scale
from promptaste.evaluation.gold import BENCHMARKS, CHECKSUMS
from promptaste.grouping.issue_file import IssueFile
from promptaste.grouping.themes import read_themes
from promptaste.recipes import BUILT_IN, load_recipe
from promptaste.schemas.endpoint import NamerSettings
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.service import DomainConfig, ServiceConfig
from promptaste.settings import read_toml, validated
from promptaste.store.home import domain_name, slug


def load_config(path: Path) -> ServiceConfig:
    """Runs start in a temporary folder, so every path is made absolute, from the folder of the config."""
    config = validated(ServiceConfig, read_toml(path), str(path))
    domains = tuple(_checked(domain, path.resolve().parent) for domain in config.domains)
    for name, count in Counter(slug(domain.name) for domain in domains).items():
        if count > 1:
            raise PromptasteError(f"{path} lists the domain {name} {count} times.")
    return config.model_copy(update={"name": config.name or str(path.resolve()), "domains": domains})


def schedule_of(domain: DomainConfig) -> list[CronSchedule]:
    try:
        return [CronSchedule(cron=domain.cron, timezone=domain.timezone)] if domain.cron else []
    except ValidationError as error:
        raise PromptasteError(f"The schedule of {domain.name} is wrong: {error.errors()[0]['msg']}") from None


def _checked(domain: DomainConfig, base: Path) -> DomainConfig:
    def existing(path: Path | str) -> Path:
        if not (base / path).is_file():
            raise PromptasteError(f"{domain.name} names the file {base / path}, which does not exist.")
        return base / path

    schedule_of(domain)
    recipe = domain.recipe if domain.recipe in BUILT_IN else str(existing(domain.recipe))
    load_recipe(recipe)
    if report := domain.report:
        if not (report.file or domain.reviews):
            raise PromptasteError(f"The report of {domain.name} needs a file, or the domain needs reviews.")
        paths = {
            "out": base / report.out,
            "file": report.file and existing(report.file),
            "topic_map": report.topic_map and base / report.topic_map,
            "issues": report.issues and base / report.issues,
            "namer": report.namer and existing(report.namer),
            "themes": report.themes and existing(report.themes),
            "model": str(base / report.model) if report.model and (base / report.model).is_dir() else report.model,
        }
        report = report.model_copy(update=paths)
        if report.rating_scale is not None:
            Scale.read(report.rating_scale)
        if report.themes:
            read_themes(report.themes)
        if report.namer:
            validated(NamerSettings, read_toml(report.namer), str(report.namer))
        IssueFile(report.issues)
    return domain.model_copy(
        update={
            "name": domain_name(domain.name),
            "recipe": recipe,
            "reviews": domain.reviews and existing(domain.reviews),
            "gold": tuple(name if name in (*BENCHMARKS, *CHECKSUMS) else str(existing(name)) for name in domain.gold),
            "report": report,
        }
    )
