"""Extraction as cached shards: texts in, and their results out, as a memory that the store's own takes in."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import promptaste
from promptaste.batches import of_size
from promptaste.extraction.extractor import EXTRACTION_VERSION, Extractor
from promptaste.extraction.folder import open_model
from promptaste.reviews.reader import ReviewTable
from promptaste.running.remembering import RememberingExtractor
from promptaste.schemas.manifest import Artifact, Plan
from promptaste.store import artifacts, inputs
from promptaste.store.artifacts import Output, folder_of
from promptaste.store.memory import Memory
from promptaste.tasks.stage import dispatcher, stage, subject

ROWS_PER_SHARD = 5000
TEXTS_FILE, RESULTS_FILE = "texts.json", "results.sqlite"


@stage(version=EXTRACTION_VERSION, on_gpu=True)
def extraction(out: Output, model: Artifact, threshold: float, device: str, texts: Artifact) -> None:
    reader = RememberingExtractor(open_model(folder_of(model), threshold, device), Memory(out.folder / RESULTS_FILE))
    reader.extract(json.loads((folder_of(texts) / TEXTS_FILE).read_bytes()))
    out.counts["computed"] = reader.computed


def load_for_shards(model: str | Path, threshold: float | None, device: str) -> Extractor:
    """On a pool this process only recalls what the shards found, so it needs their network but not their GPU."""
    return promptaste.load(model, threshold, "auto" if dispatcher.get() and device != "cpu" else device)


def remember_shards(extractor: Extractor, reviews: ReviewTable, device: str) -> int:
    """Have the table's new texts read, and say how many there were."""
    subject.set(" + ".join(extractor.info.domains))
    reader, shards, count = RememberingExtractor(extractor), [], 0
    with ExitStack() as afterwards:
        for texts in _unread(reader, reviews):
            shards.append(_kept(texts))
            afterwards.callback(shutil.rmtree, folder_of(shards[-1]), ignore_errors=True)
            count += len(texts)
        if device == "cpu" and len(shards) == 1:  # That is not worth sending anywhere.
            afterwards.callback(dispatcher.reset, dispatcher.set(None))
        if shards:
            model = inputs.keep_model(extractor.folder)
            for made in extraction.map([extraction.bind(model, extractor.threshold, device, each) for each in shards]):
                reader.memory.absorb(folder_of(made) / RESULTS_FILE)
    return count


def _unread(reader: RememberingExtractor, reviews: ReviewTable) -> Iterator[list[str]]:
    seen: set[int] = set()
    for rows in of_size(reviews.reviews(mark_repeats=False), ROWS_PER_SHARD):
        if texts := reader.unread(text for row in rows for text in row.texts.values() if hash(text) not in seen):
            seen.update(map(hash, texts))
            yield texts


def _kept(texts: list[str]) -> Artifact:
    """Each run has a copy of its own, and removes it. A shard's key holds its content, so a retry finds its results."""

    def write(out: Output) -> None:
        (out.folder / TEXTS_FILE).write_text(json.dumps(texts), encoding="ascii")

    return artifacts.make(Plan(stage="shard", version=1, settings={"copy": uuid.uuid4().hex}), write)
