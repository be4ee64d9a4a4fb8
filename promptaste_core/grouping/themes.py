"""Giving each complaint a theme: what is wrong, whatever it is about."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from promptaste.files import read_text
from promptaste.grouping.classifier import Classifier, Complaint
from promptaste.grouping.embedding import Encoder
from promptaste.schemas.errors import PromptasteError

OTHER = "other"
EXAMPLES = Path(__file__).with_name("theme-examples")
"""A file a theme, model-written. Bars part the phrases, brackets mark the opinion, and {domain} is what is reviewed."""
TITLES: dict[str, str] = tomllib.loads((EXAMPLES / "titles.toml").read_text(encoding="utf-8"))
UNSURE = 0.5
"""The score under which a clause's sentence has a say too: "none arrived" tells little by itself."""
NEAR, NEARER = 0.5, 0.6
"""The cosine with its phrases' mean from which a complaint has a user's theme, and from which that beats a built-in."""
ONE_PHRASE = 0.7
"""What the cosine with a single phrase is worth, since the two may share no more than a noun."""
KIND_WEIGHT = 0.25
"""A few phrases cover little, so being of the same built-in theme counts towards being like one."""
MAX_THEMES, MAX_EXAMPLES = 100, 5000

OwnThemes = Mapping[str, Sequence[str]]


_fitted: dict[tuple[str, str], Classifier] = {}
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


class ThemeFinder:
    """A user's `own` themes replace the built-in ones, but for any that they name."""

    def __init__(self, encoder: Encoder, domain: str, own: OwnThemes | None = None) -> None:
        self._encoder, self._domain, self._own = encoder, domain, own
        self._found: dict[Complaint, tuple[str, float]] = {}

    def find(self, complaints: Sequence[Complaint]) -> list[tuple[str, float]]:
        """Each one's theme, and from 0 to 1 how well it fits."""
        if new := [complaint for complaint in dict.fromkeys(complaints) if complaint not in self._found]:
            vectors, scores = self._read(new)
            for complaint, profile, row in zip(new, _profiles(vectors, scores), scores):
                theme, fit = list(TITLES)[row.argmax()], min(1.0, float(row.max()))
                self._found[complaint] = (theme, fit) if self._own is None else self._own_theme(profile, theme, fit)
        return [self._found[complaint] for complaint in complaints]

    def _read(self, complaints: Sequence[Complaint]) -> tuple[np.ndarray, np.ndarray]:
        vectors = self._encoder([complaint.clause for complaint in complaints])
        scores = _fit(self._encoder, self._domain).scores(complaints, vectors)
        if unsure := [i for i, c in enumerate(complaints) if c.sentence and scores[i].max() < UNSURE]:
            _, wider = self._read([Complaint(complaints[i].opinion, complaints[i].sentence) for i in unsure])
            scores[unsure] = (scores[unsure] + wider) / 2
        return vectors, scores

    def _own_theme(self, profile: np.ndarray, built_in: str, fit: float) -> tuple[str, float]:
        """The user's nearest theme. It must be nearer to win over a sure verdict, or a built-in one that they kept."""
        kept = built_in in (self._own or ())
        nearness = {name: float((targets @ profile).max()) for name, targets in self._targets.items()}
        nearest = max(nearness, key=nearness.__getitem__, default=None)
        if nearest and nearness[nearest] >= (NEARER if kept or (built_in == OTHER and fit > 0.5) else NEAR):
            return nearest, nearness[nearest]
        return built_in if kept else OTHER, fit

    @cached_property
    def _targets(self) -> dict[str, np.ndarray]:
        """For each of the user's themes, the mean of its phrases, and each of them scaled down."""
        targets = {}
        for name, given in (self._own or {}).items():
            if phrases := given if name in TITLES else [name, *given]:
                profiles = _profiles(*self._read([Complaint("", phrase.lower()) for phrase in phrases]))
                mean = profiles.mean(0)
                targets[name] = np.vstack([mean / np.linalg.norm(mean), profiles * ONE_PHRASE])
        return targets


def _profiles(vectors: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Unit vectors of both what is said and what kind of complaint it is."""
    kinds = np.maximum(scores, 1e-6)
    kinds /= np.linalg.norm(kinds, axis=1, keepdims=True)
    return np.hstack([vectors * (1 - KIND_WEIGHT) ** 0.5, kinds * KIND_WEIGHT**0.5])


def _fit(encoder: Encoder, domain: str) -> Classifier:
    """Its labels are in the order of `TITLES`. Fitting takes over a second, and suits any model's encoder."""
    if (encoder.checksum, domain) not in _fitted:
        examples, labels = [], []
        for theme in TITLES:
            text = (EXAMPLES / f"{theme}.txt").read_text(encoding="utf-8")
            for before, opinion, after in re.findall(r"([^|\n[]*)\[(.*?)\]([^|\n]*)", text):
                examples.append(Complaint(opinion, (before + opinion + after).strip().replace("{domain}", domain)))
                labels.append(theme)
        vectors = encoder([example.clause for example in examples])
        _fitted[encoder.checksum, domain] = Classifier(examples, vectors, labels)
    return _fitted[encoder.checksum, domain]
