"""Extraction as cached shards. A shard's output is its results in the store's memory of that model."""

from collections import deque
from itertools import islice
from pathlib import Path

import promptaste
from promptaste.extraction.extractor import EXTRACTION_VERSION, Extractor
from promptaste.extraction.folder import open_model
from promptaste.reviews.memory import RememberingExtractor
from promptaste.reviews.reader import ReviewFile
from promptaste.reviews.run import Account, extract_rows, shards
from promptaste.schemas.manifest import Artifact
from promptaste.store import inputs, remote
from promptaste.store.artifacts import Output, find, folder_of, key_of, read_manifest
from promptaste.tasks.stage import dispatcher, stage, subject

ROWS_PER_SHARD = 5000
RESULTS_FILE = "results.sqlite"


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
    _read_shard(out, RememberingExtractor(open_model(Path(folder), threshold, device)), file, text_columns, start)


@stage(version=EXTRACTION_VERSION, on_gpu=True)
def remote_extraction(
    out: Output,
    model: Artifact,
    threshold: float,
    device: str,
    file: Artifact,
    text_columns: tuple[str, ...],
    start: int,
) -> None:
    """For a worker that shares no files, and no memory. The artifact holds the results."""
    memory = RememberingExtractor(open_model(folder_of(model), threshold, device))
    memory.path = out.folder / RESULTS_FILE
    _read_shard(out, memory, inputs.file_of(file), text_columns, start)


def _read_shard(
    out: Output, memory: RememberingExtractor, file: Path, text_columns: tuple[str, ...], start: int
) -> None:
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
    starts = range(0, file.row_count, ROWS_PER_SHARD)
    if dispatcher.get() and device == "cpu" and len(starts) <= 1:
        return _read_here(extractor, file)  # One shard for processors is not worth sending anywhere.
    if dispatcher.get() and remote.configured():
        return _read_remotely(extractor, file, device, starts)
    model = str(extractor.folder.resolve()), extractor.info.id, extractor.threshold, device
    parts = [extraction.bind(*model, file.path.resolve(), tuple(file.text_columns), start) for start in starts]
    new = [part for part in parts if not find(extraction.name, key_of(extraction.plan(part)))]
    return _computed(extraction.map(new))


def _read_here(extractor: Extractor, file: ReviewFile) -> int:
    account = Account()
    deque(extract_rows(extractor, file, account, mark_repeats=False), maxlen=0)
    return account.computed


def _read_remotely(extractor: Extractor, file: ReviewFile, device: str, starts: range) -> int:
    given = inputs.keep_model(extractor.folder), extractor.threshold, device, inputs.keep([file.path])
    made = remote_extraction.map([remote_extraction.bind(*given, tuple(file.text_columns), start) for start in starts])
    memory = RememberingExtractor(extractor)
    for shard in made:
        memory.absorb(folder_of(shard) / RESULTS_FILE)
    return _computed(made)


def _computed(shards_made: list[Artifact]) -> int:
    return sum(read_manifest(folder_of(shard)).counts["computed"] for shard in shards_made)
