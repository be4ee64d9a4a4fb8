"""The paper's experiments (sections 5 and 6): what they vary, what they gave there, and what they give here."""

import tomllib
from collections import Counter
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from promptaste.schemas.scores import Evaluation
from promptaste.schemas.triplets import Example, Polarity

RESTAURANT, LAPTOP, MERGED, SUPERVISED = "restaurant", "laptop", "merged", "supervised"
NO_PREFIX, NO_CONTRAST, POSTFIX = "without the domain prefix", "without contrast", "with postfix filling"
ABLATIONS: dict[str, dict[str, Any]] = {
    NO_PREFIX: {"prompting": {"domain_prefix": ""}},
    NO_CONTRAST: {"opinions": {"contrast": 0}},
    POSTFIX: {"context": {"postfix": True}},
}
ABLATION_FILE = "14res"
READINGS = {"dropping triplets": "single-word triplets", "dropping sentences": "single-word sentences"}
"""The two ways to read the paper's subset, each with its measure."""
PUBLISHED = tomllib.loads(files("promptaste.reproduction").joinpath("published.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Outcomes:
    recipe: str
    seed: int
    scores: dict[str, dict[str, Evaluation]]
    """By training data, then by test file."""
    gold: dict[str, list[Example]]
    """Each benchmark's three splits together."""
    aspects: dict[str, Counter[str]]
    """Samples under each domain's prefix, and under none."""
    opinions: dict[str, dict[Polarity, Counter[str]]]
    """Samples for the restaurant domain, with and without contrast."""
