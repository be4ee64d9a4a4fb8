"""Taking in the rows of a file, and giving their complaints themes as they come."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from promptaste import progress
from promptaste.analysis.findings import CountedReview, Mention, counted_review
from promptaste.analysis.options import Columns
from promptaste.grouping.classifier import Complaint
from promptaste.grouping.themes import ThemeFinder
from promptaste.running.rows import ReviewResult

COMPLAINTS_AT_ONCE = 512


@dataclass
class Collected:
    reviews: list[CountedReview] = field(default_factory=list)
    repeats: int = 0
    not_english: int = 0


def collect(rows: Iterable[ReviewResult], columns: Columns, themes: ThemeFinder) -> Collected:
    """Themes are found on another thread, which has the cores whenever extraction is down to one."""
    collected, jobs, background = Collected(), [], ThreadPoolExecutor(1)
    waiting: list[Mention] = []
    try:
        for row in (row for row in rows if row.status == "extracted"):
            if row.review.repeat:
                collected.repeats += 1
            elif not row.english:
                collected.not_english += 1
            else:
                review = counted_review(row, len(collected.reviews), columns)
                collected.reviews.append(review)
                waiting += [mention for mention in review.mentions if mention.polarity == "NEG"]
            while len(waiting) >= COMPLAINTS_AT_ONCE:
                jobs.append(background.submit(_give_themes, waiting[:COMPLAINTS_AT_ONCE], themes))
                del waiting[:COMPLAINTS_AT_ONCE]
        jobs.append(background.submit(_give_themes, waiting, themes))
        for done, job in enumerate(jobs, start=1):
            job.result()
            progress.report("Finding themes", done, len(jobs))
    finally:
        background.shutdown(cancel_futures=True)
    return collected


def _give_themes(complaints: Sequence[Mention], themes: ThemeFinder) -> None:
    found = themes.find([Complaint(m.opinion, m.clause, m.quote.lower()) for m in complaints])
    for mention, (theme, fit) in zip(complaints, found):
        mention.theme, mention.fit = theme, fit
