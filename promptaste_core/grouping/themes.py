"""Giving each complaint a theme: what is wrong, whatever it is about."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from promptaste.files import read_text
from promptaste.grouping.embedding import unit
from promptaste.grouping.space import Space, blocks
from promptaste.grouping.theme_examples import OTHER, TITLES
from promptaste.schemas.errors import PromptasteError

NEAR, NEARER = 0.5, 0.6
"""The cosine with its phrases' mean from which a complaint has a user's theme, and from which that beats a built-in."""
ONE_PHRASE = 0.7
"""What the cosine with a single phrase is worth, since the two may share no more than a noun."""
KIND_WEIGHT = 0.25
"""A few phrases cover little, so being of the same built-in theme counts towards being like one."""
SURE_OF_A_NAME = 0.6
MAX_THEMES, MAX_EXAMPLES = 100, 5000

OwnThemes = Mapping[str, Sequence[str]]


def title(theme: str) -> str:
    return TITLES.get(theme, theme)


def read_themes(source: Path | OwnThemes) -> OwnThemes:
    name = str(source) if isinstance(source, Path) else "The themes"
    try:
        values = tomllib.loads(read_text(source)) if isinstance(source, Path) else source
        themes = TypeAdapter(dict[str, list[str]]).validate_python(values)
    except OSError as error:
        raise PromptasteError(f"Cannot read {name}: {error.strerror}.") from None
    except ValueError as error:
        where = f" {error}." if isinstance(error, tomllib.TOMLDecodeError) else ""
        raise PromptasteError(
            f'{name} must give phrases by name, as in damp = ["wet walls", "mould"].{where}'
        ) from None
    if not 0 < len(themes) <= MAX_THEMES or sum(map(len, themes.values())) > MAX_EXAMPLES:
        raise PromptasteError(f"{name} must have 1 to {MAX_THEMES} themes, and at most {MAX_EXAMPLES:,} phrases.")
    if not all(map(str.strip, themes)):
        raise PromptasteError(f"{name} must give each theme a name.")
    return themes


def themes_of(space: Space, own: OwnThemes | None) -> np.ndarray:
    """Each complaint's. A user's `own` themes replace the built-in ones, but for any that they name."""
    head, texts = space.reader.heads.theme, space.clauses.texts
    chances = np.concatenate([head(space.plain(block), texts[block]) for block in blocks(len(texts) or 1)])
    built_in = np.where(space.verdicts(), OTHER, np.array(head.labels, object)[chances.argmax(1)])
    # A thing that is only named, such as "parking", does not say what is wrong with it, where "noise" does.
    named = np.array(list(space.clauses.kinds), int)
    built_in[named[chances[named].max(1) < SURE_OF_A_NAME]] = OTHER
    if own is None:
        return built_in
    kept = np.isin(built_in, list(own))
    themes = np.where(kept, built_in, OTHER)
    # The user's theme must be nearer to win over a verdict, or over a built-in one that they kept.
    best = np.where(kept | (built_in == OTHER), NEARER, NEAR)
    for name, given in own.items():
        if phrases := given if name in TITLES else [name, *given]:
            vectors = space.read(lower := [phrase.lower() for phrase in phrases])
            profiles = _profiles(vectors, head(vectors, lower))
            targets = np.vstack([unit(profiles.mean(0)), profiles * ONE_PHRASE])
            for block in blocks(len(themes)):
                nearness = (_profiles(space.plain(block), chances[block]) @ targets.T).max(1)
                themes[block][nearness >= best[block]] = name
                best[block] = np.maximum(best[block], nearness)
    return themes


def _profiles(vectors: np.ndarray, themes: np.ndarray) -> np.ndarray:
    """Unit vectors of both what is said and what kind of complaint it is."""
    return np.hstack([vectors * (1 - KIND_WEIGHT) ** 0.5, unit(themes) * KIND_WEIGHT**0.5])
