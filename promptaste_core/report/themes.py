"""Giving each complaint a theme: what is wrong, whatever it is about."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from promptaste import progress
from promptaste.files import read_text
from promptaste.report.embedding import Encoder
from promptaste.schemas.errors import PromptasteError

OTHER = "other"
TITLES = {
    "broken": "Faults",
    "dirt": "Dirt",
    "noise": "Noise",
    "waiting": "Waiting",
    "price": "Price",
    "staff": "Staff",
    "size": "Size",
    "comfort": "Discomfort",
    "hard-to-use": "Hard to use",
    "missing": "Missing things",
    "performance": "Poor performance",
    "quality": "Poor quality",
    "misleading": "Not as promised",
    OTHER: "Verdicts and the rest",
}
EXAMPLES = Path(__file__).with_name("theme-examples")
"""A file a theme, model-written. Bars part the phrases, brackets mark the opinion, and {domain} is what is reviewed."""
OPINION_WEIGHT = 0.3
"""The encoder follows nouns, so the opinion is also read alone."""
SHARPNESS, RIDGE = 2.5, 0.3
NEAR = 0.45
"""The cosine from which a complaint is like an example that a user gave."""
MAX_THEMES, MAX_EXAMPLES = 100, 5000
AT_ONCE = 1024

OwnThemes = Mapping[str, Sequence[str]]


class Complaint(NamedTuple):
    opinion: str
    clause: str


class _Classifier(NamedTuple):
    examples: np.ndarray
    """`[examples, 2 * size]`"""
    weights: np.ndarray
    """`[examples, themes]`"""
    verdicts: np.ndarray
    """The clauses of `other`, `[examples, size]`."""


_fitted: dict[tuple[str, str], _Classifier] = {}
"""By the encoder's checksum and the domain."""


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


def find_themes(
    complaints: Sequence[Complaint], encoder: Encoder, domain: str, own: OwnThemes | None = None
) -> dict[Complaint, tuple[str, float]]:
    """Each complaint's theme, and from 0 to 1 how well it fits. A user's `own` themes replace the built-in ones."""
    distinct = list(dict.fromkeys(complaints))
    if not distinct:
        return {}
    classifier, names = _classifier(encoder, domain), list(TITLES)
    opinions = list(dict.fromkeys(complaint.opinion for complaint in distinct))
    opinion_vectors = dict(zip(opinions, encoder(opinions)))
    phrases = [(name, p) for name, given in (own or {}).items() for p in (given if name in TITLES else [name, *given])]
    phrase_vectors = encoder([phrase for _, phrase in phrases])
    found = {}
    for start in range(0, len(distinct), AT_ONCE):
        batch = distinct[start : start + AT_ONCE]
        clauses = encoder([complaint.clause for complaint in batch])
        features = _features(np.array([opinion_vectors[complaint.opinion] for complaint in batch]), clauses)
        scores = _kernel(features, classifier.examples) @ classifier.weights
        for complaint, vector, row in zip(batch, clauses, scores):
            theme, fit = names[row.argmax()], row.max()
            if own is not None and theme not in own:
                theme = OTHER
            if phrases:
                cosines = phrase_vectors @ vector
                if cosines.max() >= max(NEAR, (classifier.verdicts @ vector).max()):
                    theme, fit = phrases[cosines.argmax()][0], cosines.max()
            found[complaint] = theme, min(1.0, max(0.0, float(fit)))
        progress.report("Finding themes", len(found), len(distinct))
    return found


def _classifier(encoder: Encoder, domain: str) -> _Classifier:
    """Kernel ridge regression on the examples. Fitting takes a second, and suits any model's encoder."""
    if (encoder.checksum, domain) not in _fitted:
        opinions, clauses, labels = [], [], []
        for theme in TITLES:
            text = (EXAMPLES / f"{theme}.txt").read_text(encoding="utf-8")
            for before, opinion, after in re.findall(r"([^|\n[]*)\[(.*?)\]([^|\n]*)", text):
                opinions.append(opinion)
                clauses.append((before + opinion + after).strip().replace("{domain}", domain))
                labels.append(theme)
        vectors = encoder(clauses)
        examples = _features(encoder(opinions), vectors)
        targets = (np.array(labels)[:, None] == np.array(list(TITLES))).astype(np.float32)
        weights = np.linalg.solve(_kernel(examples, examples) + RIDGE * np.eye(len(labels), dtype=np.float32), targets)
        _fitted[encoder.checksum, domain] = _Classifier(examples, weights, vectors[np.array(labels) == OTHER])
    return _fitted[encoder.checksum, domain]


def _features(opinions: np.ndarray, clauses: np.ndarray) -> np.ndarray:
    return np.hstack([opinions * OPINION_WEIGHT**0.5, clauses * (1 - OPINION_WEIGHT) ** 0.5])


def _kernel(rows: np.ndarray, examples: np.ndarray) -> np.ndarray:
    return np.exp(SHARPNESS * (rows @ examples.T - 1))
