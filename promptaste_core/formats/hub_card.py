"""The card of a published data set."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from promptaste.formats.data_set import Statistics
from promptaste.formats.splits import NEAR
from promptaste.markdown import escape, table
from promptaste.schemas.triplets import Example

TEMPLATE_FILE = Path(__file__).with_name("hub_card.md.jinja")
LICENCES = {
    "FacebookAI/roberta-base": "MIT",
    "FacebookAI/roberta-large": "MIT",
    "distilbert/distilroberta-base": "Apache-2.0",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "Apache-2.0",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "Apache-2.0",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "Apache-2.0",
    "sentence-transformers/all-MiniLM-L6-v2": "Apache-2.0",
    "intfloat/e5-small-v2": "MIT",
    "corpus": "MIT (PromptASTE's model-written, model-labelled reviews)",
    "plain-kernels": "MIT (PromptASTE's model-written templates)",
}
"""As their own cards state them. A build does not ask the Hub."""
STAGES = {
    "drafting": "written by a small language model, and labelled by a trained network",
    "endpoint-writing": "written and labelled by a served language model, with every span checked against its text",
    "plain-kernels": "templates that suit any domain, filled with the written rows' aspects and what was said of them",
    "kernel-filling": "templates, filled with a masked language model's aspects and opinions",
    "opinion-free": "templates that mention aspects and judge none",
    "prefix-filling": "a template, after words from a masked language model",
    "kernel-merging": "two templates, joined by a masked language model",
    "reviews": "sentences of real reviews, labelled by a model",
}
SIZES = {1_000: "n<1K", 10_000: "1K<n<10K", 100_000: "10K<n<100K", 1_000_000: "100K<n<1M"}


class Making(NamedTuple):
    domain: str
    recipe: str
    seed: int
    selected: bool
    sources: Mapping[str, str]
    """Revisions, by name."""
    drops: Mapping[tuple[str, str], int]


def hub_card(splits: Mapping[str, Sequence[Example]], files: Mapping[str, Mapping[str, str]], making: Making) -> str:
    """`files` has each config's file for each split."""
    from huggingface_hub import DatasetCardData
    from jinja2 import StrictUndefined, Template

    statistics = Statistics()
    total = sum(1 for examples in splits.values() for _ in statistics.counting(examples))
    metadata = DatasetCardData(
        pretty_name=f"{making.domain} reviews with aspect sentiment triplets",
        language=["en"],
        license="unknown",
        annotations_creators=["machine-generated"],
        language_creators=["machine-generated", *(["found"] if statistics.users_sentences else [])],
        size_categories=[next((name for limit, name in SIZES.items() if total < limit), "1M<n<10M")],
        task_categories=["token-classification", "text-generation"],
        tags=["synthetic", "aspect-based-sentiment-analysis", "promptaste"],
        configs=[
            {"config_name": config, "data_files": [{"split": split, "path": path} for split, path in paths.items()]}
            for config, paths in files.items()
        ],
    )
    stages = [(stage, count, STAGES.get(stage, "")) for stage, count in statistics.stages.most_common()]
    sources = [
        (_public(name), revision, LICENCES.get(name, "not recorded: see its own licence or terms"))
        for name, revision in making.sources.items()
    ]
    return Template(TEMPLATE_FILE.read_text(encoding="utf-8"), undefined=StrictUndefined, trim_blocks=True).render(
        metadata=metadata.to_yaml(),
        domain=escape(making.domain),
        recipe=escape(making.recipe),
        seed=making.seed,
        selected=making.selected,
        version=version("promptaste"),
        total=total,
        own=statistics.users_sentences,
        near=NEAR,
        splits=table(["Split", "Rows"], [(split, len(examples)) for split, examples in splits.items()]),
        stages=table(["Stage", "Rows", "They are"], stages),
        sources=table(["Source", "Revision", "Licence"], sources),
        statistics=statistics.sections(making.drops),
    )


def _public(name: str) -> str:
    """A model's folder says too much about the machine."""
    if PurePosixPath(name).is_absolute() or PureWindowsPath(name).is_absolute() or Path(name).exists():
        return PureWindowsPath(name).name
    return name
