"""Gold labels: a user's file, or a public benchmark by name."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import httpx
from platformdirs import user_cache_path

from promptaste.evaluation.complaints import evaluate_complaints
from promptaste.evaluation.scores import evaluate
from promptaste.extraction.extractor import Extractor
from promptaste.files import atomic_path, read_text, sha256
from promptaste.formats.aste_v2 import parse_lines
from promptaste.formats.complaints import parse_complaints
from promptaste.formats.label_studio import parse_export
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.scores import Evaluation
from promptaste.schemas.triplets import Example

SOURCE = (
    "https://raw.githubusercontent.com/xuuuluuu/SemEval-Triplet-data/"
    "d0df6600b259b6114de23cc5047c7e776cd89750/ASTE-Data-V2-EMNLP2020"
)
BENCHMARKS = ("14res", "14lap", "15res", "16res")
SPLITS = ("train", "dev", "test")
CHECKSUMS = {
    "14res/train": "feec35b67e697ad6908f14e8579fc3a025714485976784db0bf4018ddb32e97e",
    "14res/dev": "80a7a26e642df87db2c9ae7e1173827cb718c2ff88f11614f5c652163b1d62d1",
    "14res/test": "e3dcc31f520bc2e654fc6b2c588bb3e0c7f0f24b93a56dc585a3079480d871a5",
    "14lap/train": "512ea143794332967b346d76791bba10e0c10c5d20d8e1fa8f6534c2069f9b7c",
    "14lap/dev": "0adbf20fc75284d5d49523f56ec368d94a9da305e87411e0c627d12cd4510bc0",
    "14lap/test": "413a3f655409af25bcb03a9499709925349fff3edbc3a7ca95fc6cdf788eeb92",
    "15res/train": "11c5abe1de8ad284a8d06596a8be45674e0ec153beb161b8378f88f61bf2b5db",
    "15res/dev": "14b900f7fa7327c479091d3905c3706c72f35f8af825dc2e114da64cf9f8d270",
    "15res/test": "1079183e82e91cb2e6c93e79826c47230bca9152631fff5c37bac450062c0153",
    "16res/train": "6cbbd94268889e751422776f3558212650e633e3c39366cc33b5a5785fd310a4",
    "16res/dev": "c3a6bf12a879c947842964725a4e387ba85619bfc8e5ed8a889ebe87e9784594",
    "16res/test": "de842428dc8bc11a4eee87b0ba382b0a59ef37b973a92829759caa8664208630",
}


def locate_gold(name: str | Path) -> Path:
    """A file, or a benchmark's test split (`14res`) or other split (`14res/dev`), downloaded once."""
    if Path(name).is_file():
        return Path(name)
    split = f"{name}/test" if name in BENCHMARKS else str(name)
    if split not in CHECKSUMS:
        raise PromptasteError(f"The gold labels {str(name)!r} are neither a file nor one of {', '.join(BENCHMARKS)}.")
    path = user_cache_path("promptaste") / "aste-v2" / f"{split}_triplets.txt"
    if not (path.is_file() and sha256(path) == CHECKSUMS[split]):
        _download(f"{os.environ.get('PROMPTASTE_GOLD_URL', SOURCE)}/{split}_triplets.txt", CHECKSUMS[split], path)
    return path


def benchmark_file(name: str, split: str, folder: Path | None = None) -> Path:
    """From a copy of the ASTE-V2 folder, or else downloaded."""
    if folder is None:
        return locate_gold(f"{name}/{split}")
    path = folder / name / f"{split}_triplets.txt"
    if not path.is_file():
        raise PromptasteError(f"There is no {path}. Name the folder that holds {', '.join(BENCHMARKS)}.")
    return path


def _download(url: str, checksum: str, path: Path) -> None:
    try:
        content = httpx.get(url, follow_redirects=True, timeout=60).raise_for_status().content
    except httpx.HTTPError as error:
        cause = str(error).partition("\n")[0]
        raise PromptasteError(f"Cannot download {url} ({cause}). Name a copy of the file instead.") from None
    if hashlib.sha256(content).hexdigest() != checksum:
        raise PromptasteError(f"The download of {url} does not match its checksum, and was discarded.")
    with atomic_path(path) as partial:
        partial.write_bytes(content)


def read_gold(name: str | Path) -> list[Example]:
    """ASTE-V2 lines, or a Label Studio export (.json)."""
    path = locate_gold(name)
    if _marks_complaints(path):
        raise PromptasteError(f"{path} is read as marked complaints, which can score a model but not train one.")
    return _read(parse_export if path.suffix.lower() == ".json" else parse_lines, path)


def gold_texts(name: str | Path) -> list[str]:
    path = locate_gold(name)
    return [review.text for review in (_read(parse_complaints, path) if _marks_complaints(path) else read_gold(path))]


def _marks_complaints(path: Path) -> bool:
    return path.suffix.lower() == ".jsonl"


def _read[Text](parse: Callable[[str, str], list[Text]], path: Path) -> list[Text]:
    if not (texts := parse(read_text(path), str(path))):
        raise PromptasteError(f"{path} holds no labelled text.")
    return texts


def score_model(extractor: Extractor, gold: str | Path, name: str) -> Evaluation:
    """Gold texts go through the same path as any other, and are compared by character offsets."""
    path = locate_gold(gold)
    if _marks_complaints(path):
        reviews = _read(parse_complaints, path)
        return evaluate_complaints(name, [r.spans for r in reviews], extractor.stream(r.text for r in reviews))
    examples = read_gold(path)
    return evaluate(name, examples, [result.triplets for result in extractor.extract(e.text for e in examples)])
