"""Giving a report's complaints their issues and themes, and its praise what it praises."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from promptaste import seeds
from promptaste.analysis.findings import HIDDEN, UNASSIGNED, VERDICT, Mention
from promptaste.grouping.brands import common_names
from promptaste.grouping.clustering import BELONGS
from promptaste.grouping.discovery import Discovery, fewest_reviews, groups_among
from promptaste.grouping.embedding import unit
from promptaste.grouping.issue import Issue, merged_ids, new_id
from promptaste.grouping.issue_file import IssueFile
from promptaste.grouping.matching import NONE
from promptaste.grouping.naming import Naming, names_of
from promptaste.grouping.reader import PhraseReader
from promptaste.grouping.space import Clauses, Space, blocks
from promptaste.grouping.theme_examples import OTHER
from promptaste.grouping.themes import OwnThemes, themes_of
from promptaste.grouping.usage import stems_of

if TYPE_CHECKING:
    from promptaste.grouping.namer import Namer

STRENGTHS = 30
PRAISE_LIKE = 0.35
"""The share of their words' uses that are in praise, from which a group of complaints needs the ratings behind it."""
FEWEST_RATED = 5
LEAST_DROP = 0.25
"""In standard deviations of the rating, against reviews with no complaint."""


class Complaints:
    """`ratings` has one for each review, or NaN."""

    def __init__(
        self,
        reader: PhraseReader,
        mentions: Sequence[Mention],
        praise: Sequence[Mention],
        ratings: np.ndarray,
        file: IssueFile,
        namer: "Namer | None",
    ) -> None:
        self._mentions, self._praise, self._ratings = mentions, praise, ratings
        self._space = _space_of(reader, mentions, [mention.clause for mention in mentions])
        self._counts = np.bincount(self._space.clauses.reviews, minlength=len(ratings))
        discovery = Discovery(self._space, [m.wordings for m in mentions], file.issues, self._is_false_alarm)
        self.searched = f"{seeds.derive(reader.fingerprint, self._space.clauses.texts):x}"
        if self.searched != file.book.searched or not any(issue.examples for issue in file.issues):
            discovery.search()
        if namer:
            namer.revise(discovery)
        self.issues, self.can_group, self._matches = discovery.issues, discovery.can_group, discovery.matches

    def _is_false_alarm(self, members: np.ndarray) -> bool:
        """Its reviews that say little else rate as well as those with no complaint, and praise has the same words."""
        reviews, own = np.unique(self._space.clauses.reviews[members], return_counts=True)
        theirs, content = self._ratings[reviews[self._counts[reviews] <= own + 1]], self._ratings[self._counts == 0]
        theirs, content = theirs[np.isfinite(theirs)], content[np.isfinite(content)]
        if min(len(theirs), len(content)) < FEWEST_RATED:
            return False
        if content.mean() - theirs.mean() >= LEAST_DROP * np.nanstd(self._ratings):
            return False
        stems = (stems_of(self._mentions[member].clause) for member in members.tolist())
        return bool(np.mean([min(map(self._in_praise.__getitem__, own), default=0) for own in stems]) >= PRAISE_LIKE)

    @cached_property
    def _in_praise(self) -> dict[str, float]:
        """For each stem of the complaints, the share of its uses."""
        bad, good = (Counter(s for m in side for s in stems_of(m.clause)) for side in (self._mentions, self._praise))
        return {stem: good[stem] / (good[stem] + count) for stem, count in bad.items()}

    def label(self, own_themes: OwnThemes | None) -> dict[str, str]:
        """Give each mention its issue and its theme. Returns each issue's theme: that of most of its complaints."""
        by_id, final = {issue.id: issue for issue in self.issues}, merged_ids(self.issues)
        shown = [HIDDEN if by_id[final[issue.id]].hide or issue.hide else final[issue.id] for issue in self.issues]
        themes = themes_of(self._space, own_themes)
        is_verdict = self._space.chance_of("verdict", "delight") >= 0.5
        votes: dict[str, Counter[str]] = {id: Counter() for id in shown}
        for mention, owner, fit, theme, verdict in zip(self._mentions, *self._matches, themes, is_verdict):
            if owner == NONE:
                mention.issue, mention.theme = (VERDICT, OTHER) if verdict else (UNASSIGNED, theme)
            else:
                mention.issue, mention.theme, mention.fit = shown[owner], theme, float(fit)
                votes[mention.issue][theme] += 1
        # An issue is something to fix, so it has a built-in theme if any of its complaints has.
        for counts in votes.values() if own_themes is None else ():
            counts[OTHER] = 0
        votes.pop(HIDDEN, None)
        return {id: max(counts, key=counts.__getitem__, default=OTHER) for id, counts in votes.items()}


def find_strengths(reader: PhraseReader, mentions: Sequence[Mention]) -> list[Issue]:
    """What praise keeps coming back to. There is far more of it, so only its aspect and its opinion are read."""
    space = _space_of(reader, mentions, [mention.core for mention in mentions])
    specific = space.chance_of("delight", "verdict") < 0.5
    groups = groups_among(space, specific, fewest_reviews(space))[:STRENGTHS]
    if not groups:
        return []
    strengths: dict[str, Issue] = {}
    names = names_of(space, [mention.wordings for mention in mentions], list(map(Naming, groups)))
    for name in names:
        strengths.setdefault(name, Issue(f"+{new_id(name, {issue.id[1:] for issue in strengths.values()})}", name))
    centres = unit(np.array([space.points[group].mean(0) for group in groups]))
    for block in blocks(len(mentions)):
        cosines = space.points[block] @ centres.T
        for mention, nearest, fit, kept in zip(mentions[block], cosines.argmax(1), cosines.max(1), specific[block]):
            if kept and fit >= BELONGS:
                mention.issue, mention.fit = strengths[names[nearest]].id, float(fit)
    return list(strengths.values())


def _space_of(reader: PhraseReader, mentions: Sequence[Mention], texts: Sequence[str]) -> Space:
    reviews = np.array([mention.review for mention in mentions], int)
    names = common_names({mention.review: mention.text for mention in mentions}.values())
    return Space(reader, Clauses(texts, [mention.surroundings for mention in mentions], reviews), names)
