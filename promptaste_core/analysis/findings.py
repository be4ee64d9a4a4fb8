"""The reviews that a report counts, and what each of them says."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np

from promptaste.analysis import quotes
from promptaste.analysis.answers import Implied, Reading, read_answer, says_nothing
from promptaste.analysis.options import Columns
from promptaste.grouping.topics import normal_form
from promptaste.reviews.cells import cell_text
from promptaste.running.rows import ReviewResult
from promptaste.schemas.marking import Run
from promptaste.schemas.triplets import NO_ASPECT, Polarity, Result, Span
from promptaste.statistics.groups import Subject
from promptaste.statistics.strata import Lengths
from promptaste.text.personal import masked
from promptaste.text.words import split_words, word_range

VERDICT, UNASSIGNED, HIDDEN = "(verdict)", "(none)", "(hidden)"
SURROUNDINGS = 70
"""In characters, on each side."""
_normal_form = lru_cache(1 << 16)(normal_form)


@dataclass(slots=True)
class Mention:
    """A finding, as a report needs it."""

    review: int
    """A position among the counted reviews."""
    column: str
    text: str
    """The whole cell, which the offsets point into."""
    polarity: Polarity
    score: float
    aspect_at: tuple[int, int]
    opinion_at: tuple[int, int]
    quote_at: tuple[int, int, bool, bool]
    clause: str
    core: str
    """Its aspect and its opinion, with the words between them if those are few."""
    implied: Implied = ""
    topic: str = ""
    theme: str = ""
    """Of a complaint only."""
    issue: str = ""
    """An id. A complaint with none has one of the three that stand for none, and praise has an empty one."""
    fit: float = 1.0
    """From 0 to 1: how typical it is of its issue."""

    @property
    def wordings(self) -> tuple[str, str]:
        return self.clause, self.core

    @property
    def surroundings(self) -> str:
        start, end = self.opinion_at
        return self.text[
            max(self.quote_at[0], start - SURROUNDINGS) : min(self.quote_at[1], end + SURROUNDINGS)
        ].lower()

    @property
    def aspect(self) -> str:
        """In normal form, and empty for a remark."""
        return _normal_form(self.text[slice(*self.aspect_at)])

    @property
    def opinion(self) -> str:
        return _normal_form(self.text[slice(*self.opinion_at)])

    @property
    def runs(self) -> list[Run]:
        return quotes.quote_runs(self.text, self.quote_at, self.aspect_at, self.opinion_at)

    @property
    def quote(self) -> str:
        return quotes.quote_text(self.text, self.quote_at)


@dataclass(slots=True)
class CountedReview:
    row: int
    texts: dict[str, str]
    day: date | None
    rating: float | None
    groups: tuple[str, ...]
    source: str
    mentions: list[Mention]

    @property
    def tone(self) -> float:
        """From -1 if it only complains to 1 if it only praises."""
        praise, complaints = (sum(m.polarity == side for m in self.mentions) for side in ("POS", "NEG"))
        return (praise - complaints) / max(praise + complaints, 1)


def lengths_of(reviews: Sequence[CountedReview]) -> Lengths:
    def complaining(review: CountedReview) -> int:
        words, ends = 0, Counter[str]()
        for m in sorted((m for m in review.mentions if m.polarity == "NEG"), key=lambda m: m.quote_at):
            start, end = max(m.quote_at[0], ends[m.column]), max(m.quote_at[1], ends[m.column])
            words, ends[m.column] = words + len(m.text[start:end].split()), end
        return words

    whole = np.array([sum(len(text.split()) for text in review.texts.values()) for review in reviews], int)
    return Lengths(whole, (whole - np.array(list(map(complaining, reviews)), int)).clip(min=0))


def counted_review(row: ReviewResult, position: int, columns: Columns) -> CountedReview:
    """Keeps only the columns that the report uses."""

    def cell(column: str | None) -> str:
        return cell_text(row.review.values.get(column)) if column else ""

    results = {
        column: result if columns.keep_personal else _masked(result)
        for column, result in row.results.items()
        if result.status == "extracted" or says_nothing(columns.roles[column], result.text)
    }
    texts = {column: _encodable(result.text) for column, result in results.items()}
    return CountedReview(
        row.review.row,
        texts,
        columns.days.get(cell(columns.date)),
        columns.ratings.get(cell(columns.rating)),
        tuple(_encodable(cell(column)) for column in columns.by),
        _encodable(cell(columns.source)),
        [
            mention
            for column, result in results.items()
            for mention in _mentions(
                result, read_answer(columns.roles[column], result), position, column, texts[column]
            )
        ],
    )


def _masked(result: Result) -> Result:
    """A mask is no aspect and no opinion."""
    if (text := masked(result.text)) == result.text:
        return result

    def kept(span: Span) -> Span:
        shown = Span.of(text, span.start, span.end)
        return shown if any(map(str.isalnum, shown.text)) else NO_ASPECT

    findings = (finding.moved(kept) for finding in result.findings)
    return Result.of(text, (finding for finding in findings if finding.opinion), sentences=result.sentences)


def _encodable(text: str) -> str:
    """Half a surrogate pair becomes one question mark, so offsets still hold."""
    return text.encode(errors="replace").decode()


def _mentions(result: Result, readings: Sequence[Reading], review: int, column: str, text: str) -> Iterator[Mention]:
    starts = [sentence.start for sentence in result.sentences]
    by_sentence = defaultdict(list)
    for reading in sorted(readings, key=lambda reading: reading.finding.opinion.start):
        by_sentence[bisect_right(starts, reading.finding.opinion.start) - 1].append(reading)
    for number, findings in by_sentence.items():
        words = split_words(result.text, within=result.sentences[number])
        ranges = {finding.opinion: word_range(words, finding.opinion) for finding, _ in findings}
        opinions = {position for positions in ranges.values() for position in positions}
        for finding, implied in findings:
            opinion = ranges[finding.opinion]
            aspect, row = word_range(words, finding.aspect), finding.row()
            bounds = quotes.quote_bounds(words, opinion, aspect)
            wordings = quotes.clause(words, opinion, aspect, opinions), quotes.core(words, opinion, aspect)
            places = (row.aspect_start, row.aspect_end), (row.opinion_start, row.opinion_end)
            yield Mention(review, column, text, finding.polarity, finding.score, *places, bounds, *wordings, implied)


ANY_FINDING, COMPLAINT, PRAISE = Subject(), Subject("NEG"), Subject("POS")


def is_id(issue: str) -> bool:
    return issue not in ("", VERDICT, UNASSIGNED, HIDDEN)


class Index:
    """Mentions and reviews by subject."""

    def __init__(self, reviews: Sequence[CountedReview]) -> None:
        mentions = defaultdict(list)
        for m in (mention for review in reviews for mention in review.mentions):
            kinds = ("", "", ""), (m.polarity, "", ""), (m.polarity, m.theme, ""), (m.polarity, "", m.issue)
            for subject in {
                (polarity, theme, topic, issue) for polarity, theme, issue in kinds for topic in ("", m.topic)
            }:
                mentions[subject].append(m)
        self.mentions = {Subject(*subject): found for subject, found in mentions.items()}
        self._reviews = {
            subject: np.array(list(dict.fromkeys(mention.review for mention in found)))
            for subject, found in self.mentions.items()
        }

    def reviews(self, subject: Subject) -> np.ndarray:
        """Their positions, each once."""
        return self._reviews.get(subject, np.zeros(0, int))

    def count(self, subject: Subject) -> int:
        return len(self.reviews(subject))

    def by_topic(self, subject: Subject) -> list[Subject]:
        """The subject narrowed to each of its topics, the one in most reviews first."""
        return self._ranked(subject._replace(topic=m.topic) for m in self.mentions.get(subject, ()) if m.topic)

    def by_theme(self) -> list[Subject]:
        return self._ranked(Subject("NEG", mention.theme) for mention in self.mentions.get(COMPLAINT, ()))

    def by_issue(self, subject: Subject) -> list[Subject]:
        mentions = self.mentions.get(subject, ())
        return self._ranked(Subject(m.polarity, issue=m.issue) for m in mentions if is_id(m.issue))

    def _ranked(self, subjects: Iterable[Subject]) -> list[Subject]:
        return sorted(set(subjects), key=lambda subject: (-self.count(subject), subject))
