"""From a review file to all that a report says."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from promptaste.analysis import history
from promptaste.analysis.answers import says_nothing
from promptaste.analysis.findings import (
    COMPLAINT,
    HIDDEN,
    PRAISE,
    VERDICT,
    CountedReview,
    Index,
    Subject,
    counted_review,
    lengths_of,
)
from promptaste.analysis.issues import Complaints, find_strengths
from promptaste.analysis.options import Columns, ReportOptions
from promptaste.analysis.scales import Ratings
from promptaste.extraction.extractor import Extractor
from promptaste.grouping.issue import Issue, merged_ids
from promptaste.grouping.issue_file import IssueFile
from promptaste.grouping.reader import PhraseReader
from promptaste.grouping.theme_examples import OTHER
from promptaste.grouping.themes import read_themes
from promptaste.grouping.topic_map import TopicMap
from promptaste.grouping.topics import group_topics, is_whole, whole_spellings
from promptaste.reviews.reader import ReviewTable
from promptaste.running.rows import Account, ReviewResult, extract_rows
from promptaste.schemas.issues import Tally
from promptaste.statistics.comparisons import changes, higher_groups, like_for_like
from promptaste.statistics.costs import Cost, estimate_costs
from promptaste.statistics.groups import Grouping, by_period, by_value, stray_days
from promptaste.text.personal import masked, masked_value

if TYPE_CHECKING:
    from promptaste.grouping.namer import Namer

COMPARED_TOPICS = 10
GAIN = (
    "The general model read these reviews. One that has learnt from them finds a few more complaints in a hundred: "
    "promptaste build DOMAIN --reviews FILE"
)
FEWEST_TO_LEAD = 8
"""The reviews that an issue needs to be called the first to fix."""


class Problem(NamedTuple):
    """An issue or a theme."""

    subject: Subject
    topics: list[Subject]
    cost: Cost | None


class Analysis:
    """Every count is of distinct reviews that have English text, or that answer a question with "Nothing"."""

    def __init__(self, extractor: Extractor, file: ReviewTable, options: ReportOptions) -> None:
        # All that can be refused is read before the reviews are.
        self.columns, issue_file, namer = Columns(file, options), IssueFile(options.issues), _namer(options)
        own_themes = None if options.themes is None else read_themes(options.themes)
        edited = TopicMap(options.topic_map).topics if options.topic_map else {}
        self._reader = PhraseReader(extractor.folder)

        self.options, self.source = options, file.paths[0].name if file.paths else "A data frame"
        self.model, self.threshold = extractor.info, extractor.threshold
        subject = self.source if self.model.is_general else ", ".join(self.model.domains)
        self.title = options.title or f"What reviews say: {subject}"
        self.account, self._left_out = Account(), Counter[str]()
        self.reviews = self._counted(extract_rows(extractor, file, self.account))
        self.groupings = [self._grouping(c, [r.groups[i] for r in self.reviews]) for i, c in enumerate(self.columns.by)]
        self.ratings, self.scale, self._of_ratings = self._rated()
        self._whole = whole_spellings(self.model.domains)
        self.aspects = Counter(aspect for review in self.reviews for m in review.mentions if (aspect := m.aspect))
        self.topic_of = group_topics(self.aspects, edited, self._reader, self._whole)
        self._give_topics()

        negative, positive = (
            [m for r in self.reviews for m in r.mentions if m.polarity == side] for side in ("NEG", "POS")
        )
        strengths = find_strengths(self._reader, positive)
        self.complaints = Complaints(self._reader, negative, positive, self.ratings, issue_file, namer)
        self.theme_of = self.complaints.label(own_themes)
        self.named: dict[str, Issue] = {issue.id: issue for issue in [*self.complaints.issues, *strengths]}
        self.index = Index(self.reviews)
        self.strengths = self.index.by_issue(PRAISE)
        self.issues = self._ranked(self.index.by_issue(COMPLAINT))
        self.problems = self._ranked([subject for subject in self.index.by_theme() if subject.theme != OTHER])

        self._strays = stray_days([review.day for review in self.reviews if review.day])
        days = [None if review.day in self._strays else review.day for review in self.reviews]
        self.periods = by_period(self.columns.date or "", days)
        compared = {subject: self.index.reviews(subject) for subject in self.compared}
        self.lengths = lengths_of(self.reviews)
        self.differences, of_groups = like_for_like(higher_groups(self.groupings, compared), compared, self.lengths)
        moved = changes(self.periods, compared) if self.periods else []
        self.changes, of_periods = like_for_like(moved, compared, self.lengths, self.groupings)
        self.explained = [*of_groups, *of_periods]
        """Differences in the plain shares that do not hold when like is compared with like."""
        self.runs, self.since = self._history(issue_file.book.runs)

    def _counted(self, rows: Iterable[ReviewResult]) -> list[CountedReview]:
        reviews: list[CountedReview] = []
        for row in rows:
            if row.status == "skipped":
                self._left_out["skipped"] += 1
            elif row.status == "empty" and not self._says_nothing(row):
                self._left_out["empty"] += 1
            elif row.review.repeat:
                self._left_out["repeats"] += 1
            elif not row.english:
                self._left_out["not English"] += 1
            else:
                reviews.append(counted_review(row, len(reviews), self.columns))
        return reviews

    def _says_nothing(self, row: ReviewResult) -> bool:
        return any(says_nothing(self.columns.roles[column], text) for column, text in row.review.texts.items())

    def _grouping(self, column: str, values: Sequence[str]) -> Grouping:
        grouping = by_value(column, values)
        if self.options.keep_personal:
            return grouping
        # Masks can be alike, so a number keeps their groups apart.
        masks = {name: masked_value(name, column) for name in grouping.names}
        names = [name if mask == name else f"{mask} ({code + 1})" for code, (name, mask) in enumerate(masks.items())]
        return replace(grouping, names=names, titles=[name or title for name, title in zip(names, grouping.titles)])

    def _rated(self) -> Ratings:
        sources = [self._grouping(self.columns.source, [r.source for r in self.reviews])] if self.columns.source else []
        numbers, tones = (np.array([getattr(r, name) for r in self.reviews], float) for name in ("rating", "tone"))
        ratings = self.columns.rated(numbers, tones, [*sources, *self.groupings])
        for review, rating in zip(self.reviews, ratings.values.round(4).tolist()):
            review.rating = None if math.isnan(rating) else rating
        return ratings

    def _give_topics(self) -> None:
        for review in self.reviews:
            for mention in review.mentions:
                mention.topic = self.topic_of.get(mention.aspect, "")
            review.mentions = [mention for mention in review.mentions if mention.topic or not mention.aspect]

    @cached_property
    def span(self) -> tuple[date, date] | None:
        """The first and last day, strays aside."""
        days = {review.day for review in self.reviews if review.day} - self._strays
        return (min(days), max(days)) if days else None

    def parts(self, subject: Subject) -> list[Subject]:
        """Its topics, but for the reviewed thing itself, which tells nobody where to look."""
        return [part for part in self.index.by_topic(subject) if not is_whole(part.topic, self._whole)]

    def _ranked(self, subjects: Sequence[Subject]) -> list[Problem]:
        """Clear costs first, and then by reviews. Verdicts only repeat the rating, so they stay out of the fit."""
        reviews = {subject.issue or subject.theme: self.index.reviews(subject) for subject in subjects}
        costs = estimate_costs(self.ratings, reviews)
        problems = [Problem(subject, self.parts(subject), costs.get(name)) for subject, name in zip(subjects, reviews)]
        return sorted(problems, key=lambda p: -p.cost.of_average if p.cost and p.cost.clear else 0)

    def _history(self, runs: Sequence[Tally]) -> tuple[list[Tally], history.Since | None]:
        """A run on the same reviews takes the last one's place, so that an edit does not empty the digest."""
        issues = {id: self.index.reviews(Subject("NEG", issue=id)) for id in self.theme_of}
        now = history.tally(self.reviews, self.span and self.span[1], issues)
        if not (earlier := [run for run in runs if run.checksum != now.checksum][-1:]):
            return [now], None
        return [*earlier, now], history.since(
            earlier[0], self.reviews, issues, merged_ids(self.complaints.issues), self.groupings
        )

    @cached_property
    def faults(self) -> list[Problem]:
        return [problem for problem in self.issues if self.named[problem.subject.issue].kind == "complaint"]

    @cached_property
    def requests(self) -> list[Problem]:
        return self._most_frequent(p for p in self.issues if self.named[p.subject.issue].kind == "request")

    @cached_property
    def wishes(self) -> int:
        """The reviews that answer a question with a wish."""
        return sum(any(mention.implied == "wish" for mention in review.mentions) for review in self.reviews)

    @cached_property
    def serious(self) -> list[Problem]:
        return self._most_frequent(p for p in self.issues if self.named[p.subject.issue].serious)

    @cached_property
    def leaders(self) -> tuple[Problem, Problem] | None:
        """The fault to fix first and the most frequent one, if they have enough reviews to lead."""
        large = [problem for problem in self.faults if self.index.count(problem.subject) >= FEWEST_TO_LEAD]
        return (large[0], self._most_frequent(large)[0]) if large else None

    def _most_frequent(self, problems: Iterable[Problem]) -> list[Problem]:
        return sorted(problems, key=lambda problem: -self.index.count(problem.subject))

    @cached_property
    def faulted(self) -> list[Subject]:
        """The topics of complaints, but for those that mostly draw bare verdicts, as "experience" does."""
        count = self.index.count
        return [part for part in self.parts(COMPLAINT) if 2 * count(part._replace(issue=VERDICT)) <= count(part)]

    @cached_property
    def compared(self) -> list[Subject]:
        """What is compared between groups and periods."""
        problems = [*self.issues, *self.problems]
        return [COMPLAINT, *(problem.subject for problem in problems), *self.faulted[:COMPARED_TOPICS]]

    @property
    def reading(self) -> str:
        """The columns that were taken, and how."""
        return self._shown(self.columns.describe(self.scale))

    def _shown(self, text: str) -> str:
        return text if self.options.keep_personal else masked(text)

    @property
    def notices(self) -> Sequence[str]:
        """What the reader of the figures must know first."""
        notices = [*self.columns.faults, *self._of_ratings]
        if foreign := self._left_out["not English"]:
            written = foreign + len(self.reviews)
            notices.append(f"Not in English, and so left out of every figure: {foreign:,} of {written:,} reviews.")
        if skipped := self._left_out["skipped"]:
            notices.append(f"Rows that could not be read, and so are left out of every figure: {skipped:,}.")
        if empty := self._left_out["empty"]:
            notices.append(f"Rows with no text, or none that answers, and so left out of every figure: {empty:,}.")
        if repeats := self._left_out["repeats"]:
            notices.append(f"Rows that repeat an earlier review, which is counted once: {repeats:,}.")
        if self.periods and (undated := sum(not review.day for review in self.reviews)):
            notices.append(f"Reviews that are undated, and so left out of the trend: {undated:,}.")
        if strays := [review.day for review in self.reviews if review.day in self._strays]:
            notices.append(f"Dated far from all others, as {strays[0]} is, and left out of the trend: {len(strays):,}.")
        if self.columns.rating and self.scale and (unrated := np.isnan(self.ratings).sum()):
            notices.append(f"Reviews that have no rating, and so are left out of the costs: {unrated:,}.")
        if hidden := self.index.count(Subject("NEG", issue=HIDDEN)):
            notices.append(f"Reviews with an issue that the issue file hides: {hidden:,}.")
        if not self._reader.is_trained:
            notices.append("This model is of an earlier release. Build it again for better issues.")
        if self.model.is_general:
            notices.append(GAIN)
        return list(map(self._shown, notices))


def _namer(options: ReportOptions) -> "Namer | None":
    if not options.namer:
        return None
    from promptaste.grouping.namer import Namer

    return Namer(options.namer)
