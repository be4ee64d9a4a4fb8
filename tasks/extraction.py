"""Extraction as cached shards. A shard's output is its results in the store's memory of that model."""

from itertools import islice
from pathlib import Path

import promptaste
from promptaste.extraction.extractor import EXTRACTION_VERSION, Extractor
from promptaste.extraction.folder import open_model
from promptaste.reviews.memory import RememberingExtractor
from promptaste.reviews.reader import ReviewFile
from promptaste.reviews.run import shards
from promptaste.store.artifacts import Output, find, folder_of, key_of, read_manifest
from promptaste.tasks.stage import dispatcher, stage, subject

ROWS_PER_SHARD = 5000


@stage(version=EXTRACTION_VERSION, on_gpu=True)
def extraction(
    out: Output,
    folder: str,
    model_id: str,
    threshold: float,
    device: str,
    file: Path,
    text_columns: tuple[str, ...],
    start: int,
) -> None:
    """`model_id` is here for the cache key."""
    memory = RememberingExtractor(open_model(Path(folder), threshold, device))
    reviews = ReviewFile(file, text_columns).reviews(mark_repeats=False)
    for shard in shards(islice(reviews, start, start + ROWS_PER_SHARD), memory.extractor):
        memory.extract([text for review in shard for text in review.texts.values()])
    out.counts["computed"] = memory.computed


def load_for_shards(model: str | Path, threshold: float | None, device: str) -> Extractor:
    """On a pool this process only recalls what the shards found, so it needs their network but not their GPU."""
    return promptaste.load(model, threshold, "auto" if dispatcher.get() and device != "cpu" else device)


def remember_shards(extractor: Extractor, file: ReviewFile, device: str) -> int:
    """Have the file's new texts read, and say how many there were."""
    subject.set(" + ".join(extractor.info.domains))
    model = str(extractor.folder.resolve()), extractor.info.id, extractor.threshold, device
    parts = [
        extraction.bind(*model, file.path.resolve(), tuple(file.text_columns), start)
        for start in range(0, file.row_count, ROWS_PER_SHARD)
    ]
    new = [part for part in parts if not find(extraction.name, key_of(extraction.plan(part)))]
    return sum(read_manifest(folder_of(made)).counts["computed"] for made in extraction.map(new))
