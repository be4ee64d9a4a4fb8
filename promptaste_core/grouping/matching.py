"""Which issue each complaint belongs to. It follows from the issues' examples alone, so a rerun gives the same."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from promptaste.grouping.clustering import BELONGS
from promptaste.grouping.embedding import unit
from promptaste.grouping.issue import Issue
from promptaste.grouping.space import Space, blocks
from promptaste.grouping.usage import danger_stems, stems_of
from promptaste.writing.phrases import DANGERS

NONE = -1
SPECIFIC = 0.25
"""The chance of naming a cause from which a complaint can have an issue."""
SERIOUS, PERHAPS_SERIOUS = 0.75, 0.25
"""The chances of a danger from which a complaint is listed as serious, and from which it can join those that are."""
LIKE_A_PHRASE = 0.72
"""The cosine with a typed phrase that counts as `BELONGS` does with a centre."""
TYPED_LEAD = 0.1
"""What a complaint gains for a typed phrase that it is like, against the issues that the program found."""
EARLIER_LEAD = 0.15
"""What an issue gains against one that the next search found, so that complaints stay where they were counted."""


class Matches(NamedTuple):
    owners: np.ndarray
    """Each complaint's place among the issues, or `NONE`."""
    closeness: np.ndarray

    def members(self, place: int) -> np.ndarray:
        return np.flatnonzero(self.owners == place)


class Matcher:
    def __init__(self, space: Space, false_alarms: np.ndarray) -> None:
        self.space = space
        self.specific = (space.chance_of("fault", *DANGERS) >= SPECIFIC) & ~false_alarms
        chances = np.column_stack([space.chance_of(danger) for danger in DANGERS])
        self.dangers = np.where(chances.sum(1) >= SERIOUS, np.array(DANGERS)[chances.argmax(1)], "")
        for place in np.flatnonzero(self.dangers != "").tolist():
            # The head takes many an odd clause for a danger, so a word must bear it out.
            if danger_stems().isdisjoint(stems_of(space.clauses.texts[place])):
                self.dangers[place] = ""
        self._mild = chances.sum(1) < PERHAPS_SERIOUS
        self._places = defaultdict(list)
        for place, text in enumerate(space.clauses.texts):
            self._places[text].append(place)

    def points_of(self, clauses: Sequence[str]) -> np.ndarray:
        """A clause that these reviews hold lies where they put it."""
        absent = [clause for clause in clauses if clause not in self._places]
        placed = dict(zip(absent, self.space.place(absent)))
        points = [placed[c] if c in placed else self.space.points[self._places[c]].mean(0) for c in clauses]
        return unit(np.array(points, np.float32).reshape(-1, len(self.space.centre)))

    def centres(self, issues: Sequence[Issue]) -> np.ndarray:
        """Zero for an issue with only typed phrases."""
        points = self.points_of([example for issue in issues for example in issue.examples])
        sums = np.zeros((len(issues), points.shape[1]), np.float32)
        np.add.at(sums, np.arange(len(issues)).repeat([len(issue.examples) for issue in issues]), points)
        return unit(sums)

    def match(self, issues: Sequence[Issue]) -> Matches:
        size = len(self.specific)
        matches = Matches(np.full(size, NONE), np.zeros(size, np.float32))
        if not issues:
            return matches
        centres, dangers = self.centres(issues), np.array([issue.danger for issue in issues])
        typed = [(place, self._typed(issue.phrases)) for place, issue in enumerate(issues) if issue.phrases]
        unlike = [(place, self._typed(issue.unlike)) for place, issue in enumerate(issues) if issue.unlike]
        leads = -EARLIER_LEAD * np.array([issue.search for issue in issues])
        for block in blocks(size):
            cosines = self.space.points[block] @ centres.T
            scores = np.where((cosines >= BELONGS) & self.specific[block, None], cosines, -np.inf)
            scores[self._mild[block, None] & (dangers != "")] = -np.inf
            # A serious complaint goes to the nearest issue of its danger, however far that is.
            serious = self.dangers[block] != ""
            scores[serious] = np.where(self.dangers[block][serious, None] == dangers, cosines[serious], -np.inf)
            for place, phrases in typed:
                likeness = self._likeness(block, phrases)
                scores[:, place] = np.maximum(
                    scores[:, place], np.where(likeness >= LIKE_A_PHRASE, likeness + TYPED_LEAD, -np.inf)
                )
            for place, clauses in unlike:
                likeness = self._likeness(block, clauses)
                scores[(likeness >= LIKE_A_PHRASE) & (likeness + TYPED_LEAD >= scores[:, place]), place] = -np.inf
            matches.owners[block] = np.where(np.isfinite(scores.max(1)), (scores + leads).argmax(1), NONE)
            matches.closeness[block] = scores.max(1).clip(0, 1)
        return matches

    def _typed(self, phrases: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        lower = [phrase.lower() for phrase in phrases]
        return self.points_of(lower), unit(self.space.read(lower) - self.space.centre)

    def _likeness(self, block: slice, phrases: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """To the nearest phrase. The clause's own wording counts half, since points of one issue lie close together."""
        points, plain = phrases
        own = unit(self.space.plain(block) - self.space.centre)
        return (self.space.points[block] @ points.T + own @ plain.T).max(1) / 2
