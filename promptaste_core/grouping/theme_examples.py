"""The built-in themes, and model-written phrases of each."""

import re
import tomllib
from pathlib import Path

OTHER = "other"
EXAMPLES = Path(__file__).with_name("theme-examples")
"""A file a theme. Bars part the phrases, and {domain} is what is reviewed."""
TITLES: dict[str, str] = tomllib.loads((EXAMPLES / "titles.toml").read_text(encoding="utf-8"))


def theme_examples() -> list[tuple[str, str]]:
    """Each phrase with its theme."""
    texts = {theme: (EXAMPLES / f"{theme}.txt").read_text(encoding="utf-8") for theme in TITLES}
    phrases = ((phrase.strip(), theme) for theme, text in texts.items() for phrase in re.split(r"[|\n]", text))
    return [(phrase.replace("{domain}", "product"), theme) for phrase, theme in phrases if phrase]
