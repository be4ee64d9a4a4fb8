"""The reviews as the page's script reads them, and links that select some of them."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from promptaste.analysis.analysis import Analysis
from promptaste.analysis.findings import ANY_FINDING, CountedReview, Subject, is_id
from promptaste.analysis.quotes import readable
from promptaste.page.outline import name
from promptaste.schemas.triplets import POLARITIES
from promptaste.statistics.groups import NOWHERE

ROOM = 20_000_000
"""Bytes of data. Mail takes 25 MB."""
SHOWN_OF_EACH = 3
"""Reviews that a sample holds of each issue, theme, topic, group and period, where there is room."""


class Evidence:
    """A review's *facts* are what filters count, and its *words* are what people read.

    Where the words do not all fit, a sample's are kept. Where the facts take over half the room, only its facts are.
    """

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._themes = {subject.theme: code for code, subject in enumerate(analysis.index.by_theme())}
        self._topics = {subject.topic: code for code, subject in enumerate(analysis.index.by_topic(ANY_FINDING))}
        issues = [subject for subject in analysis.index.mentions if subject.issue and not subject.topic]
        issues.sort(key=lambda s: (s.polarity, not is_id(s.issue), -analysis.index.count(s), s.issue))
        self._issues = {subject.issue: code for code, subject in enumerate(issues)}
        positions = range(len(analysis.reviews))
        facts = [_json(self._facts(position)) for position in positions]
        self.exact = sum(map(len, facts)) <= ROOM / 2
        """Whether the script can count every review."""
        labels = _json(self._labels())
        room = ROOM - len(labels.encode()) - (sum(len(fact) + 3 for fact in facts) if self.exact else 0)
        words = {}
        for position in self._by_priority():
            text = _json(self._words(analysis.reviews[position]))
            room -= len(text.encode()) + 1 + (0 if self.exact else len(facts[position]) + 3)
            if room < 0:
                break
            words[position] = text
        self.shown = len(words)
        rows = (
            f"[{facts[p]},{words[p]}]" if p in words else f"[{facts[p]}]" for p in positions if self.exact or p in words
        )
        self.json = f'{{"labels":{labels},"reviews":[{",".join(rows)}]}}'
        """Safe inside a script element."""

    def link(self, subject: Subject = ANY_FINDING, **filters: object) -> str:
        ours = {
            "tone": subject.polarity,
            "issue": self._issues.get(subject.issue),
            "theme": self._themes.get(subject.theme),
            "topic": self._topics.get(subject.topic),
        }
        return "#reviews?" + urlencode({key: v for key, v in (ours | filters).items() if v not in ("", None)})

    def _labels(self) -> dict[str, Any]:
        analysis = self._analysis
        return {
            "exact": self.exact,
            "total": len(analysis.reviews),
            "columns": analysis.columns.text,
            "by": [{"column": g.column, "names": g.titles, "blanks": g.blanks} for g in analysis.groupings],
            "periods": analysis.periods.titles if analysis.periods else [],
            "tones": POLARITIES,
            "issues": [name(analysis, Subject(issue=issue)) for issue in self._issues],
            "unnamed": [code for issue, code in self._issues.items() if not is_id(issue)],
            "themes": [name(analysis, Subject(theme=theme)) for theme in self._themes],
            "topics": list(self._topics),
        }

    def _facts(self, position: int) -> list[Any]:
        analysis, review = self._analysis, self._analysis.reviews[position]
        findings = (
            (
                POLARITIES.index(m.polarity),
                self._themes.get(m.theme, NOWHERE),
                self._topics.get(m.topic, NOWHERE),
                self._issues.get(m.issue, NOWHERE),
            )
            for m in review.mentions
        )
        period = int(analysis.periods.codes[position]) if analysis.periods else NOWHERE
        groups = [int(grouping.codes[position]) for grouping in analysis.groupings]
        return [review.row, period, review.rating, groups, [code for finding in findings for code in finding]]

    def _words(self, review: CountedReview) -> list[Any]:
        """The date, a text for each column, and for each finding its column and four offsets in code points."""
        texts, marks = [], []
        for number, column in enumerate(self._analysis.columns.text):
            offsets = [
                offset for m in review.mentions if m.column == column for offset in (*m.aspect_at, *m.opinion_at)
            ]
            text, offsets = readable(review.texts.get(column, ""), offsets)
            texts.append(text)
            marks += [value for i in range(0, len(offsets), 4) for value in (number, *offsets[i : i + 4])]
        return [review.day.isoformat() if review.day else "", texts, marks]

    def _by_priority(self) -> Iterator[int]:
        """At random, but with a few of every kind first, so that a rare figure still leads to some reviews."""
        analysis = self._analysis
        positions = random.Random(0).sample(range(len(analysis.reviews)), len(analysis.reviews))
        groupings = [*analysis.groupings, *filter(None, [analysis.periods])]
        seen: Counter[object] = Counter()
        later = []
        for position in positions:
            mentions = analysis.reviews[position].mentions
            kinds: set[object] = {(m.polarity, m.theme, m.topic) for m in mentions} | {m.issue for m in mentions}
            kinds.update((i, g.codes[position], m.theme) for i, g in enumerate(groupings) for m in mentions)
            if any(seen[kind] < SHOWN_OF_EACH for kind in kinds):
                seen.update(kinds)
                yield position
            else:
                later.append(position)
        yield from later


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
