"""Giving a report's complaints their issues and themes, and its praise what it praises."""

from collections import Counter
from collections.abc import Sequence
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
from promptaste.grouping.matching import NONE, Matcher
from promptaste.grouping.naming import Naming, names_of
from promptaste.grouping.reader import PhraseReader
from promptaste.grouping.space import LANDMARKS, Clauses, Space, blocks
from promptaste.grouping.theme_examples import OTHER
from promptaste.grouping.themes import OwnThemes, themes_of
from promptaste.grouping.usage import stems_of
from promptaste.text.english import word_list
from promptaste.text.words import split_words

if TYPE_CHECKING:
    from promptaste.grouping.namer import Namer

STRENGTHS, PRAISE_SEARCHED = 20, 2000
COULD_BE_PRAISE, PRAISE_LIKE = 0.1, 0.5
"""A false alarm's least chance of being praise, and the least share of its words' uses that are in praise."""
LEAST_DROP = 0.25
"""Under the mean rating, in standard deviations."""
_IMPLIED_KINDS = {
    ("NEG", "thing"): "fault",
    ("NEG", "wish"): "fault",
    ("NEG", "verdict"): "verdict",
    ("POS", "thing"): "praise",
    ("POS", "verdict"): "delight",
}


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
        self._mentions = mentions
        self._space = _space_of(reader, mentions, [mention.clause for mention in mentions])
        matcher = Matcher(self._space, _false_alarms(self._space, praise, ratings))
        discovery = Discovery(matcher, [m.wordings for m in mentions], file.issues)
        self.searched = f"{seeds.derive(reader.fingerprint, self._space.clauses.texts):x}"
        if self.searched != file.book.searched or not any(issue.examples for issue in file.issues):
            discovery.search()
        if namer:
            namer.revise(discovery)
        self.issues, self.can_group, self._matches = discovery.issues, discovery.can_group, discovery.matches

    def label(self, own_themes: OwnThemes | None) -> dict[str, str]:
        """Give each mention its issue and its theme. Returns each issue's theme: that of most of its complaints."""
        by_id, final = {issue.id: issue for issue in self.issues}, merged_ids(self.issues)
        shown = [HIDDEN if by_id[final[issue.id]].hide or issue.hide else final[issue.id] for issue in self.issues]
        themes = themes_of(self._space, own_themes)
        is_verdict = self._space.verdicts()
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


def _false_alarms(space: Space, praise: Sequence[Mention], ratings: np.ndarray) -> np.ndarray:
    """Whether each complaint is worded as this export's praise is, in a review that rates well."""
    texts, rated = space.clauses.texts, ratings[np.isfinite(ratings)]
    if not len(rated) or not np.ptp(rated):
        return np.zeros(len(texts), bool)
    content = ratings[space.clauses.reviews] >= rated.mean() - LEAST_DROP * rated.std()
    alarms = content & (space.chance_of("praise", "delight") >= COULD_BE_PRAISE)
    bad = Counter(stem for text in texts for stem in stems_of(text))
    good = Counter(stem for mention in praise for stem in stems_of(mention.clause))
    turning = word_list("negators") | word_list("excess")
    for place in np.flatnonzero(alarms).tolist():
        shares = [good[stem] / (good[stem] + bad[stem]) for stem in stems_of(texts[place])] or [0]
        is_turned = any(word.form in turning for word in split_words(texts[place]))
        alarms[place] = sum(shares) / len(shares) >= PRAISE_LIKE and not is_turned
    return alarms


def find_strengths(reader: PhraseReader, mentions: Sequence[Mention]) -> list[Issue]:
    """What praise keeps coming back to. There is far more of it, so only its aspect and its opinion are read."""
    space = _space_of(reader, mentions, [mention.core for mention in mentions], PRAISE_SEARCHED // 2)
    specific = ~space.verdicts()
    groups = groups_among(space, specific, fewest_reviews(space), PRAISE_SEARCHED)[:STRENGTHS]
    if not groups:
        return []
    strengths: dict[str, Issue] = {}
    names = names_of(
        space, [mention.wordings for mention in mentions], [Naming(group, is_praise=True) for group in groups]
    )
    for name in names:
        strengths.setdefault(name, Issue(f"+{new_id(name, {issue.id[1:] for issue in strengths.values()})}", name))
    centres = unit(np.array([space.points[group].mean(0) for group in groups]))
    for block in blocks(len(mentions)):
        cosines = space.points[block] @ centres.T
        for mention, nearest, fit, kept in zip(mentions[block], cosines.argmax(1), cosines.max(1), specific[block]):
            if kept and fit >= BELONGS:
                mention.issue, mention.fit = strengths[names[nearest]].id, float(fit)
    return list(strengths.values())


def _space_of(
    reader: PhraseReader, mentions: Sequence[Mention], texts: Sequence[str], landmarks: int = LANDMARKS
) -> Space:
    reviews = np.array([mention.review for mention in mentions], int)
    names = common_names({mention.review: mention.text for mention in mentions}.values())
    kinds = {place: _IMPLIED_KINDS[m.polarity, m.implied] for place, m in enumerate(mentions) if m.implied}
    wordings = {place: "wish" if m.implied == "wish" else "other" for place, m in enumerate(mentions) if m.implied}
    return Space(reader, Clauses(texts, [m.surroundings for m in mentions], reviews, kinds, wordings), names, landmarks)
