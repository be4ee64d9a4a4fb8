"""Reading the TOML files in which users give settings."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from promptaste.schemas.errors import PromptasteError


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise PromptasteError(f"Cannot read {path} as TOML in UTF-8: {error}") from error


def validated[Model: BaseModel](
    model: type[Model], values: dict[str, Any], source: str, removed: Mapping[str, str] = {}
) -> Model:
    """`values` as a `model`, or one line about the first thing wrong with them. `removed` has advice by key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    where = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        raise PromptasteError(f"{source}: {where}: {problem['msg']}.")
    if advice := removed.get(str(problem["loc"][-1])):
        raise PromptasteError(f"{source} has the key {where}, which is gone. {advice}")
    schema = model.model_json_schema()
    keys = {key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())}
    close = get_close_matches(str(problem["loc"][-1]), keys - {str(problem["loc"][-1])}, n=1)
    raise PromptasteError(f"{source} has an unknown key, {where}." + (f" Did you mean {close[0]}?" if close else ""))
