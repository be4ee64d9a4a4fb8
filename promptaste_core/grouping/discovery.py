"""Finding issues among the complaints that no known one takes, and keeping the known ones up to date."""

from collections.abc import Iterator, Sequence

import numpy as np

from promptaste.grouping.clustering import SAME, find_groups, standing_for
from promptaste.grouping.embedding import unit
from promptaste.grouping.issue import Issue, new_id
from promptaste.grouping.matching import NONE, Matcher, Matches
from promptaste.grouping.naming import Naming, names_of
from promptaste.grouping.space import Space
from promptaste.grouping.usage import stems_of
from promptaste.schemas.issues import MAX_ISSUES

FEWEST_TO_GROUP = 20
"""Reviews with a specific complaint. With fewer, only serious ones are listed."""
FEWEST, SMALLEST_SHARE = 4, 0.003
"""An issue needs this many reviews, and this share of those that complain."""
VERDICTS = 0.18
"""The mean chance of being a bare verdict from which a group is no issue."""
EXAMPLES = 20
SEARCHED = 8000
"""The most complaints that are searched at once."""
ROUNDS = 2
"""A second search finds the small issues that the first passed over, which would else turn up in the next run."""
SAME_NAME = 0.68
"""The mean of the cosines between their names and between their centres from which two issues say the same."""


def fewest_reviews(space: Space) -> int:
    return max(FEWEST, round(SMALLEST_SHARE * space.reviews_with(slice(None))))


def groups_among(space: Space, chosen: np.ndarray, fewest: int, most: int = SEARCHED) -> list[np.ndarray]:
    """The groups of `fewest` reviews or more among the clauses for which `chosen` is true."""
    searched = np.sort(space.order[chosen[space.order]][:most])
    least = max(min(fewest, FEWEST), fewest * len(searched) / max(chosen.sum(), 1))
    groups = (searched[group] for group in find_groups(space.points[searched]))
    return [group for group in groups if space.reviews_with(group) >= least]


class Discovery:
    def __init__(self, matcher: Matcher, wordings: Sequence[Sequence[str]], known: Sequence[Issue]) -> None:
        space = self.space = matcher.space
        self.matcher, self.wordings, self.issues = matcher, wordings, list(known)
        self.can_group = space.reviews_with(matcher.specific) >= FEWEST_TO_GROUP
        self.matches: Matches = self.matcher.match(self.issues)

    def search(self) -> None:
        self._renew_examples()
        for _ in range(ROUNDS):
            search = max((issue.search + 1 for issue in self.issues if issue.examples), default=0)
            groups = self._new_groups(self.matcher.centres(self.issues))
            self.issues += [self._issue(*group, search) for group in groups][: MAX_ISSUES - len(self.issues)]
            self.rematch()
        for place, issue in enumerate(self.issues):
            issue.reviews = issue.reviews or self._reviews(place)
        self.describe()
        self._merge_namesakes()

    def rematch(self) -> None:
        self.matches = self.matcher.match(self.issues)

    def describe(self) -> None:
        """Give each issue the name and the kind that its complaints now suggest, unless the user has."""
        wishes, named, groups = self.space.wordings[:, self.space.reader.heads.wording.labels.index("wish")], [], []
        for place, issue in enumerate(self.issues):
            if len(members := self.matches.members(place)):
                if "kind" not in issue.typed:
                    issue.kind = "request" if wishes[members].mean() >= 0.5 and not issue.danger else "complaint"
                if "name" not in issue.typed and not issue.namer:
                    named.append(issue)
                    groups.append(Naming(members, issue.kind == "request", issue.name))
        for issue, name in zip(named, names_of(self.space, self.wordings, groups)):
            issue.name = name
        self._keep([issue for issue in self.issues if issue.name])

    def sizes(self) -> dict[Issue, int]:
        """In complaints."""
        return dict(zip(self.issues, np.bincount(self.matches.owners + 1, minlength=len(self.issues) + 1)[1:]))

    def settle(self) -> None:
        """Give the new issues their ids, the largest first."""
        sizes = self.sizes()
        self._keep(sorted(self.issues, key=lambda issue: -sizes[issue] if issue.is_new else -np.inf))
        for issue in self.issues:
            issue.id = issue.id or new_id(issue.name, {other.id for other in self.issues})

    def _keep(self, issues: list[Issue]) -> None:
        if issues != self.issues:
            self.issues = issues
            self.rematch()

    def _new_groups(self, centres: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
        matcher, unowned, fewest = self.matcher, self.matches.owners == NONE, fewest_reviews(self.space)
        for danger in np.unique(matcher.dangers[unowned & (matcher.dangers != "")]).tolist():
            chosen = unowned & (matcher.dangers == danger)
            if all(issue.danger != danger for issue in self.issues):
                yield from (
                    (group, danger) for group in groups_among(self.space, chosen, fewest) or [np.flatnonzero(chosen)]
                )
        if self.can_group:
            verdicts = self.space.chance_of("verdict", "delight")
            for group in groups_among(self.space, unowned & matcher.specific & (matcher.dangers == ""), fewest):
                is_fringe = (centres @ unit(self.space.points[group].mean(0))).max(initial=0) >= SAME
                if not is_fringe and verdicts[group].mean() < VERDICTS:
                    yield group, ""

    def _issue(self, members: np.ndarray, danger: str, search: int) -> Issue:
        issue = Issue(serious=bool(danger), danger=danger, search=search, is_new=True)
        self._choose_examples(issue, members)
        return issue

    def _choose_examples(self, issue: Issue, members: np.ndarray) -> None:
        """Of those that say most by themselves, since a later export may not hold their reviews."""
        telling = self.space.most_typical(members)[: max(EXAMPLES, 2 * len(members) // 3)]
        clauses = list(dict.fromkeys(self.space.clauses.texts[member] for member in telling.tolist()))[:300]
        centre = unit(self.space.points[members].mean(0))
        issue.examples = [clauses[i] for i in standing_for(self.matcher.points_of(clauses), centre, EXAMPLES)]

    def _reviews(self, place: int) -> int:
        return self.space.reviews_with(self.matches.members(place))

    def _renew_examples(self) -> None:
        """An issue that has doubled has better examples than those that founded it."""
        for place, issue in enumerate(self.issues):
            if "examples" not in issue.typed and self._reviews(place) >= 2 * issue.reviews > 0:
                self._choose_examples(issue, self.matches.members(place))
                issue.reviews = self._reviews(place)
        self.rematch()

    def _merge_namesakes(self) -> None:
        """A new issue that says what a larger or an earlier one does is merged into it."""
        self.settle()
        names = [issue.name.lower() for issue in self.issues]
        vectors, centres = unit(self.space.read(names) - self.space.centre), self.matcher.centres(self.issues)
        likeness, stems = (vectors @ vectors.T + centres @ centres.T) / 2, [set(stems_of(name)) for name in names]
        for place, issue in enumerate(self.issues):
            for earlier in np.argsort(-likeness[place, :place], kind="stable").tolist() if issue.is_new else ():
                other = self.issues[earlier]
                alike = likeness[place, earlier] >= SAME_NAME or stems[place] == stems[earlier]
                if alike and not other.merge_into and other.serious == issue.serious:
                    issue.merge_into = other.id
                    break
