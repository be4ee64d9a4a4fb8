"""Extraction over a whole table, with every row accounted for."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from promptaste import progress
from promptaste.batches import filled
from promptaste.extraction.extractor import Extractor
from promptaste.reviews.reader import Review, ReviewTable
from promptaste.running.remembering import RememberingExtractor
from promptaste.schemas.triplets import Result

BATCHES_AT_ONCE = 4
"""Of the extractor's. That is a few seconds of work, which is the most that a kill can lose."""
ROW_CHARACTERS = 700
"""What a shorter row counts as, since all its cells are held meanwhile."""
ENGLISH_SHARE = 0.25
_NOT_ENGLISH = {"english": False, "triplets": (), "remarks": ()}


class ReviewResult:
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

    def add(self, row: ReviewResult) -> None:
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


def extract_rows(
    extractor: Extractor, file: ReviewTable, account: Account, mark_repeats: bool = True
) -> Iterator[ReviewResult]:
    memory = RememberingExtractor(extractor)
    progress.report("Extracting", 0, file.row_count)
    for batch in filled(
        file.reviews(mark_repeats), _characters, BATCHES_AT_ONCE * extractor.runtime.characters_at_once
    ):
        results = iter(memory.extract([text for review in batch for text in review.texts.values()]))
        account.computed = memory.computed
        for review in batch:
            row = ReviewResult(review, {column: next(results) for column in review.texts})
            account.add(row)
            yield row
        progress.report("Extracting", batch[-1].row, file.row_count)


def _characters(review: Review) -> int:
    return max(sum(map(len, review.texts.values())), ROW_CHARACTERS)
