"""From a review file to all that a report says."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np

from promptaste.analysis.collecting import collect
from promptaste.analysis.findings import COMPLAINT, Index, Subject
from promptaste.analysis.options import Columns, ReportOptions
from promptaste.extraction.extractor import Extractor
from promptaste.grouping.embedding import Encoder
from promptaste.grouping.themes import OTHER, ThemeFinder, read_themes
from promptaste.grouping.topic_map import TopicMap
from promptaste.grouping.topics import group_topics, is_whole, whole_spellings
from promptaste.reviews.reader import ReviewTable
from promptaste.running.rows import Account, extract_rows
from promptaste.statistics.comparisons import changes, higher_groups
from promptaste.statistics.costs import Cost, estimate_costs
from promptaste.statistics.groups import by_period, by_value, stray_days

COMPARED_TOPICS = 10


class Problem(NamedTuple):
    subject: Subject
    topics: list[Subject]
    cost: Cost | None


class Analysis:
    """Every count is of distinct reviews that have English text."""

    def __init__(self, extractor: Extractor, file: ReviewTable, options: ReportOptions) -> None:
        # All that can be refused is read before the reviews are.
        encoder, self.columns = Encoder(extractor.folder), Columns(file, options)
        own_themes = None if options.themes is None else read_themes(options.themes)
        themes = ThemeFinder(encoder, extractor.info.domains[0], own_themes)
        edited = TopicMap(options.topic_map).topics if options.topic_map else {}

        self.options, self.source = options, file.paths[0].name if file.paths else "A data frame"
        self.model, self.threshold = extractor.info, extractor.threshold
        self.account = Account()
        self._collected = collect(extract_rows(extractor, file, self.account), self.columns, themes)
        self.reviews = self._collected.reviews
        self._whole = whole_spellings(self.model.domains)
        self.aspects = Counter(aspect for review in self.reviews for m in review.mentions if (aspect := m.aspect))
        self.topic_of = group_topics(self.aspects, edited, encoder, self._whole)
        self._give_topics()
        self.index = Index(self.reviews)

        self.ratings = np.array([review.rating for review in self.reviews], float)
        self.groupings = [by_value(c, [r.groups[i] for r in self.reviews]) for i, c in enumerate(self.columns.by)]
        self._strays = stray_days([review.day for review in self.reviews if review.day])
        days = [None if review.day in self._strays else review.day for review in self.reviews]
        self.periods = by_period(self.columns.date or "", days)
        self.problems = self._problems()
        compared = {subject: self.index.reviews(subject) for subject in self.compared}
        self.differences = higher_groups(self.groupings, compared)
        self.changes = changes(self.periods, compared) if self.periods else []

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

    def _problems(self) -> list[Problem]:
        """Clear costs first, and then by reviews. Verdicts only repeat the rating, so they stay out of the fit."""
        subjects = [subject for subject in self.index.by_theme() if subject.theme != OTHER]
        costs = estimate_costs(self.ratings, {subject.theme: self.index.reviews(subject) for subject in subjects})
        problems = [Problem(subject, self.parts(subject), costs.get(subject.theme)) for subject in subjects]
        return sorted(problems, key=lambda p: -p.cost.of_average if p.cost and p.cost.clear else 0)

    @cached_property
    def faulted(self) -> list[Subject]:
        """The topics of complaints, but for those that mostly draw bare verdicts, as "experience" does."""
        count = self.index.count
        return [part for part in self.parts(COMPLAINT) if 2 * count(part._replace(theme=OTHER)) <= count(part)]

    @cached_property
    def compared(self) -> list[Subject]:
        """What is compared between groups and periods."""
        return [COMPLAINT, *(problem.subject for problem in self.problems), *self.faulted[:COMPARED_TOPICS]]

    @property
    def notices(self) -> Sequence[str]:
        """What the reader of the figures must know first."""
        notices = list(self.columns.faults)
        if foreign := self._collected.not_english:
            written = foreign + len(self.reviews)
            notices.append(f"Not in English, and so left out of every figure: {foreign:,} of {written:,} reviews.")
        if skipped := self.account.statuses["skipped"]:
            notices.append(f"Rows that could not be read, and so are left out of every figure: {skipped:,}.")
        if repeats := self._collected.repeats:
            notices.append(f"Rows that repeat an earlier review, which is counted once: {repeats:,}.")
        if self.periods and (undated := sum(not review.day for review in self.reviews)):
            notices.append(f"Reviews that are undated, and so left out of the trend: {undated:,}.")
        if strays := [review.day for review in self.reviews if review.day in self._strays]:
            notices.append(f"Dated far from all others, as {strays[0]} is, and left out of the trend: {len(strays):,}.")
        if self.columns.rating and (unrated := np.isnan(self.ratings).sum()):
            notices.append(f"Reviews that have no rating, and so are left out of the costs: {unrated:,}.")
        return notices
