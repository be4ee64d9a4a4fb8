"""Extraction over a whole file, in shards, with every row accounted for."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from promptaste import progress
from promptaste.extraction.extractor import Extractor
from promptaste.reviews.memory import RememberingExtractor
from promptaste.reviews.reader import Review, ReviewFile
from promptaste.schemas.triplets import Result

SHARD_ROWS = 256
SHARD_CHARACTERS = 200_000
"""A few seconds of work, which is the most that a kill can lose."""
BATCHES_A_SHARD = 4
ENGLISH_SHARE = 0.25
_NOT_ENGLISH = {"english": False, "triplets": (), "remarks": ()}


class Row:
    __slots__ = ("english", "reason", "results", "review", "status")

    def __init__(self, review: Review, results: dict[str, Result]) -> None:
        self.review = review
        self.results = results
        """By text column."""
        reasons: dict[str, str | None] = {result.status: result.reason for result in reversed(results.values())}
        if "extracted" in reasons:
            self.status = "extracted"
        else:
            self.status = "skipped" if review.fault or "skipped" in reasons else "empty"
        self.reason = review.fault or reasons.get("skipped") or reasons.get(self.status)
        """Why the row is empty or skipped, or why one of its texts was skipped."""
        self.english = all(result.english for result in results.values()) or _partly_english(results.values())
        if not self.english:
            self.results = {c: r.model_copy(update=_NOT_ENGLISH) for c, r in results.items()}


def _partly_english(results: Collection[Result]) -> bool:
    """A translation beside the original makes a review English. A site's own title ("Superb") does not."""
    read = [result for result in results if result.status == "extracted"]
    return sum(len(r.text) for r in read if r.english) >= ENGLISH_SHARE * sum(len(r.text) for r in read)


@dataclass
class Account:
    statuses: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    triplets: int = 0
    remarks: int = 0
    not_english: int = 0
    computed: int = 0

    def add(self, row: Row) -> None:
        self.statuses[row.status] += 1
        if row.reason:
            self.reasons[f"{'in part skipped' if row.status == 'extracted' else row.status}: {row.reason}"] += 1
        for result in row.results.values():
            self.triplets += len(result.triplets)
            self.remarks += len(result.remarks)
        self.not_english += not row.english

    def __str__(self) -> str:
        parts = " + ".join(f"{self.statuses[status]:,} {status}" for status in ("extracted", "empty", "skipped"))
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in self.reasons.most_common())
        total = self.statuses.total()
        return f"{total:,} {'row' if total == 1 else 'rows'} read = {parts}" + (f" ({reasons})." if reasons else ".")


def extract_rows(extractor: Extractor, file: ReviewFile, account: Account, mark_repeats: bool = True) -> Iterator[Row]:
    memory = RememberingExtractor(extractor)
    progress.report("Extracting", 0, file.row_count)
    for shard in shards(file.reviews(mark_repeats), extractor):
        results = iter(memory.extract([text for review in shard for text in review.texts.values()]))
        account.computed = memory.computed
        for review in shard:
            row = Row(review, {column: next(results) for column in review.texts})
            account.add(row)
            yield row
        progress.report("Extracting", shard[-1].row, file.row_count)


def shards(reviews: Iterable[Review], extractor: Extractor) -> Iterator[list[Review]]:
    """Many cores or a GPU get larger shards, of several batches each."""
    scale = max(BATCHES_A_SHARD * extractor.runtime.characters_at_once // SHARD_CHARACTERS, 1)
    shard: list[Review] = []
    characters = 0
    for review in reviews:
        shard.append(review)
        characters += sum(map(len, review.texts.values()))
        if len(shard) == scale * SHARD_ROWS or characters >= scale * SHARD_CHARACTERS:
            yield shard
            shard, characters = [], 0
    if shard:
        yield shard
