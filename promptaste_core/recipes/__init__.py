"""Reading recipes. A recipe names the one that it `extends` and states only what differs."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from promptaste.grammar.filling import check_grammar
from promptaste.grammar.sets import with_sets
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.recipe import Recipe
from promptaste.settings import read_toml, validated

BUILT_IN = ("smoke", "default", "large", "fast", "paper-cpu", "paper")
REMOVED_KEYS = {
    "annotation": "A trained network labels free text. Delete the table, and move review_sentences to [labelling].",
    "self_training": "Delete the table: a domain's network always learns from text that the general one labelled.",
    "student": "Move encoder and layers to [parser], and the rest to [distillation]. See docs/recipes.md.",
    "tone_weight": "Delete it, or set packaging.scoring.praise.unhappy_review to its negative.",
    "complaint_bias": "Delete it, and lower packaging.complaint_threshold to find more complaints.",
    "complaint_weight": "Delete it, and lower packaging.complaint_threshold to find more complaints.",
}


def load_recipe(name: str | Path | Recipe) -> Recipe:
    """A built-in recipe, or a TOML file, which extends `default` unless it says otherwise."""
    if isinstance(name, Recipe):
        recipe = name
    else:
        recipe = validated(
            Recipe, _settings(str(name), ()) | {"name": Path(name).stem}, f"The recipe {name}", REMOVED_KEYS
        )
    check_grammar(with_sets(recipe.kernels), recipe.opinions.prompts)
    return recipe


def vary(recipe: Recipe, **changes: Any) -> Recipe:
    """A recipe with some settings changed, as in `vary(recipe, opinions={"contrast": 0})`."""
    return validated(Recipe, _merged(recipe.model_dump(), changes), f"The recipe {recipe.name}", REMOVED_KEYS)


def _settings(name: str, children: tuple[Path, ...]) -> dict[str, Any]:
    path = Path(str(files(__name__) / f"{name}.toml")) if name in BUILT_IN else Path(name).resolve()
    if not path.is_file():
        raise PromptasteError(f"The recipe {name!r} is neither a file nor one of {', '.join(BUILT_IN)}.")
    if path in children:
        raise PromptasteError(f"The recipe {name} extends itself.")
    settings = read_toml(path)
    parent = settings.pop("extends", None if name in BUILT_IN else "default")
    if parent is None:
        return settings
    return _merged(
        _settings(parent if parent in BUILT_IN else str(path.parent / str(parent)), (*children, path)), settings
    )


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in changes.items()
    }
