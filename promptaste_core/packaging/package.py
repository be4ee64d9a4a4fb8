"""From a trained network to a model folder that is complete in itself."""

from collections.abc import Sequence
from pathlib import Path

from promptaste.extraction.folder import CARD_FILE, open_model
from promptaste.extraction.runtime import ONNX_FILE, OnnxRuntime
from promptaste.files import sha256
from promptaste.graph.runtime import predict_triplets
from promptaste.markdown import table
from promptaste.matching import match
from promptaste.packaging.export import export_parser
from promptaste.parser.network import Network
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.model import MODEL_FILE, ModelInfo, Origin
from promptaste.schemas.triplets import Example, Triplet
from promptaste.text.words import split_words
from promptaste.writing.written import CORPUS

MIN_AGREEMENT = 96.0
MARGIN = 0.05
"""A triplet this near the threshold may fall on either side of it without the two models disagreeing."""


def choose_threshold(network: Network, held_out: Sequence[Example], candidates: Sequence[float]) -> float:
    """The one that agrees best with held-out training labels. No gold label plays a part."""
    predictions = predict_triplets(network, held_out, min(candidates))
    return max(candidates, key=lambda threshold: match(held_out, _above(predictions, threshold)).f1)


def package(
    network: Network,
    held_out: Sequence[Example],
    threshold: float,
    origin: Origin,
    folder: Path,
    complaint_threshold: float | None = None,
) -> float:
    """Returns how far the exported model agrees with the network, in percent."""
    predictions = predict_triplets(network, held_out, threshold - MARGIN)
    network.save(folder)
    calibration = [[word.form for word in split_words(example.text)] for example in held_out[:100]]
    for int8 in (True, False):
        export_parser(network, folder / ONNX_FILE, calibration if int8 else ())
        agreement = _agreement(
            predictions, predict_triplets(OnnxRuntime(folder), held_out, threshold - MARGIN), threshold
        )
        if agreement >= MIN_AGREEMENT:
            break
    else:
        raise PromptasteError(f"The exported model agrees with the trained one on only {agreement:.0f}% of triplets.")
    files = {path.name: sha256(path) for path in sorted(folder.iterdir())}
    info = ModelInfo(
        id=files[ONNX_FILE][:12],
        threshold=threshold,
        complaint_threshold=complaint_threshold,
        int8=int8,
        files=files,
        **dict(origin),
    )
    (folder / MODEL_FILE).write_text(info.model_dump_json(indent=2), encoding="utf-8")
    (folder / CARD_FILE).write_text(_card(info), encoding="utf-8")
    open_model(folder).extract(example.text for example in held_out[:10])
    return agreement


def _above(predictions: Sequence[Sequence[Triplet]], threshold: float) -> list[list[Triplet]]:
    return [[triplet for triplet in triplets if triplet.score >= threshold] for triplets in predictions]


def _agreement(first: Sequence[Sequence[Triplet]], second: Sequence[Sequence[Triplet]], threshold: float) -> float:
    def keys(predictions: Sequence[Sequence[Triplet]], limit: float) -> set[object]:
        return {(i, t.aspect, t.opinion, t.polarity) for i, row in enumerate(_above(predictions, limit)) for t in row}

    kept = keys(first, threshold) | keys(second, threshold)
    shared = kept & keys(first, threshold - MARGIN) & keys(second, threshold - MARGIN)
    return 100 * len(shared) / len(kept) if kept else 100.0


def _card(info: ModelInfo) -> str:
    labels = "No human labels were used."
    if info.labelled_texts:
        labels = (
            f"Labels were used: it was fine-tuned on {info.labelled_texts} texts with labels that the user supplied."
        )
    if CORPUS.name in info.sources:
        labels += " It learned from a model-written, model-labelled corpus of invented reviews."
    if info.review_sentences:
        labels += f" The user's own reviews were used ({info.review_sentences:,} sentences), so share it with care."
    facts = {
        "Domains": ", ".join(info.domains),
        "Recipe": info.recipe,
        "Seed": str(info.seed),
        "Threshold, chosen on held-out training data": info.threshold,
        "Threshold for complaints, from the recipe": info.complaint_threshold or info.threshold,
        "Exported graph": "int8" if info.int8 else "float32",
        "Format": info.format,
    }
    return f"""# PromptASTE model {info.id}

It extracts (aspect, opinion, polarity) triplets from English reviews, and remarks: opinions with no named aspect.
It was trained on model-labelled data. {labels}

Its accuracy on your reviews is unknown until you run `promptaste evaluate` with gold labels.

{table(["Setting", "Value"], facts.items())}

## Made from

The licences of these models and files apply to it.

{table(["Source", "Revision"], info.sources.items())}
"""
