"""What can be read off a clause's vector: its kind, its theme, and whether it is worded as a wish or as a name."""

import json
from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from promptaste.grouping.theme_examples import theme_examples
from promptaste.grouping.usage import Bags, stems_of
from promptaste.writing.phrases import written_phrases

HEADS_FILE = "phrase-heads.json"
PENALTY = 0.1
FAULTS_SKIPPED = 3
"""Only every third plain fault is fitted. There are enough of them, and they are most of the work."""


class Head:
    """A logistic regression on a clause's vector, and on which of some `stems` it has."""

    def __init__(self, weights: dict[str, list[float]], stems: Sequence[str] = ()) -> None:
        self.labels = list(weights)
        self._weights = np.array(list(weights.values()), np.float32).T
        self._bags = Bags(stems)

    def __call__(self, vectors: np.ndarray, texts: Sequence[str] = ()) -> np.ndarray:
        """`[clauses, labels]`: the chance of each label."""
        size = vectors.shape[1]
        logits = vectors @ self._weights[:size] + self._weights[-1]
        return softmax(logits + self._bags(texts) @ self._weights[size:-1] if texts else logits, axis=1)


class Heads:
    def __init__(self, content: bytes) -> None:
        stored = json.loads(content)
        self.kind, self.wording = Head(stored["kind"]), Head(stored["wording"])
        self.theme = Head(stored["theme"], stored["stems"])
        self.mean = np.array(stored["mean"], np.float32)
        """Of the written clauses' vectors."""


def fit_heads(encode: Callable[[Sequence[str]], np.ndarray], share: float = 1.0) -> bytes:
    """The content of `HEADS_FILE` for an encoder, from that `share` of the written domains."""
    phrases = [phrase for domain in written_phrases(share) for phrase in domain]
    phrases = [p for i, p in enumerate(phrases) if p.kind != "fault" or p.is_wish or i % FAULTS_SKIPPED == 0]
    vectors, (texts, themes) = encode([phrase.text for phrase in phrases]), zip(*theme_examples())
    wordings = ["wish" if phrase.is_wish else "name" if phrase.is_name else "other" for phrase in phrases]
    # The plain faults that were skipped count through those that were not.
    counts = np.array([FAULTS_SKIPPED if phrase.kind == "fault" and not phrase.is_wish else 1 for phrase in phrases])
    stems = sorted({stem for text in texts for stem in stems_of(text)})
    stored = {
        "kind": fit(vectors, [phrase.kind for phrase in phrases], np.ones(len(phrases))),
        "theme": fit(np.hstack([encode(texts), Bags(stems)(texts).toarray()]), themes, np.ones(len(texts))),
        "stems": stems,
        "wording": fit(vectors, wordings, counts),
        "mean": vectors.mean(0).astype(float).round(4).tolist(),
    }
    return json.dumps(stored).encode()


def fit(vectors: np.ndarray, labels: Sequence[str], counts: np.ndarray) -> dict[str, list[float]]:
    """Each label's weights, and then its bias. SciPy fits them, because the small install has no scikit-learn."""
    names = list(dict.fromkeys(labels))
    targets = (np.array(labels)[:, None] == np.array(names)) * counts[:, None].astype(np.float32)
    design = np.hstack([vectors, np.ones((len(vectors), 1), np.float32)])

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, len(names))
        chances = log_softmax(design @ weights.astype(np.float32), axis=1)
        errors = (np.exp(chances) * counts[:, None] - targets).astype(np.float32)
        penalised = PENALTY * np.vstack([weights[:-1], 0 * weights[-1]])
        return (penalised * weights).sum() / 2 - (targets * chances).sum(dtype=float), (
            design.T @ errors + penalised
        ).ravel()

    fitted = minimize(
        loss, np.zeros(design.shape[1] * len(names)), jac=True, method="L-BFGS-B", options={"maxiter": 150}
    )
    return dict(zip(names, fitted.x.reshape(-1, len(names)).T.round(3).tolist()))
