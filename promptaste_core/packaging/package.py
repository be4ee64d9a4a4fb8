"""From a trained network to a model folder that is complete in itself."""

from collections.abc import Sequence
from pathlib import Path

from promptaste.extraction.folder import CARD_FILE, open_model
from promptaste.extraction.runtime import ONNX_FILE, OnnxRuntime
from promptaste.files import sha256
from promptaste.graph.runtime import Runtime, decode_examples, predict_triplets
from promptaste.markdown import table
from promptaste.matching import match
from promptaste.packaging.export import export_parser
from promptaste.parser.network import Network
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.model import MODEL_FILE, ModelInfo, Origin, Policy
from promptaste.schemas.recipe import PackagingSettings
from promptaste.schemas.triplets import Example
from promptaste.text.words import split_words
from promptaste.writing.written import CORPUS

MIN_AGREEMENT = 96.0
MARGIN = 0.05
"""A finding this near the threshold may fall on either side of it without the two models disagreeing."""


def choose_policy(network: Runtime, held_out: Sequence[Example], settings: PackagingSettings) -> Policy:
    """With the recipe's threshold, or with the one of several that agrees best with held-out training labels."""
    policies = [
        Policy(threshold=threshold, **dict(settings.scoring)).with_complaints_from(settings.complaint_threshold)
        for threshold in settings.thresholds
    ]
    return max(policies, key=lambda policy: match(held_out, predict_triplets(network, held_out, policy)).f1)


def package(network: Network, held_out: Sequence[Example], policy: Policy, origin: Origin, folder: Path) -> float:
    """Returns how far the exported model agrees with the network, in percent."""
    sure, possible = _readings(network, held_out, policy)
    network.save(folder)
    calibration = [[word.form for word in split_words(example.text)] for example in held_out[:100]]
    for int8 in (True, False):
        export_parser(network, folder / ONNX_FILE, calibration if int8 else ())
        exported_sure, exported_possible = _readings(OnnxRuntime(folder), held_out, policy)
        found = sure | exported_sure
        agreement = 100 * len(found & possible & exported_possible) / len(found) if found else 100.0
        if agreement >= MIN_AGREEMENT:
            break
    else:
        raise PromptasteError(f"The exported model agrees with the trained one on only {agreement:.0f}% of findings.")
    files = {path.name: sha256(path) for path in sorted(folder.iterdir())}
    info = ModelInfo(id=files[ONNX_FILE][:12], policy=policy, int8=int8, files=files, **dict(origin))
    (folder / MODEL_FILE).write_text(info.model_dump_json(indent=2), encoding="utf-8")
    (folder / CARD_FILE).write_text(_card(info), encoding="utf-8")
    open_model(folder).extract(example.text for example in held_out[:10])
    return agreement


def _readings(runtime: Runtime, examples: Sequence[Example], policy: Policy) -> tuple[set[object], set[object]]:
    """The triplets and the opinions that are found under the policy, and those that are with a margin."""
    looser = policy.model_copy(update={"threshold": policy.threshold - MARGIN})
    readings: tuple[set[object], set[object]] = set(), set()
    for example, _, _, found in decode_examples(runtime, examples, [policy, looser]):
        for keys, labelled in zip(readings, found):
            keys.update((example.text, f.opinion, f.polarity) for f in labelled.findings)
            keys.update((example.text, t.opinion, t.polarity, t.aspect) for t in labelled.triplets)
    return readings[0], readings[0] | readings[1]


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
        "Threshold": info.policy.threshold,
        "Exported graph": "int8" if info.int8 else "float32",
        "Format": info.format,
    }
    return f"""# PromptASTE model {info.id}

It extracts (aspect, opinion, polarity) triplets from English reviews, and remarks: opinions with no named aspect.
It was trained on model-labelled data. {labels}

Its accuracy on your reviews is unknown until you run `promptaste evaluate` with gold labels.

{table(["Setting", "Value"], facts.items())}

The threshold, and the weights of the scores in `{MODEL_FILE}`, come from the recipe. Those of the built-in recipes
were fitted on labelled dev files.

## Made from

The licences of these models and files apply to it.

{table(["Source", "Revision"], info.sources.items())}
"""
