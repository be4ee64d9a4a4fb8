"""Reading an answer with its question: under "What could we improve?", "Cleaner rooms" is no praise."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from promptaste.analysis.quotes import starts_anew
from promptaste.schemas.service import ColumnRole
from promptaste.schemas.triplets import NO_ASPECT, Finding, Polarity, Result
from promptaste.text.answers import PATTERNS, WISH_POINTS, WORDS, is_comparative, is_wholly
from promptaste.text.english import is_grammatical, is_negator, opinion_polarities, word_list
from promptaste.text.language import ENGLISH
from promptaste.text.words import Word, joined, span_of, split_words, word_range

LONGEST_ITEM = 6
"""In words."""
ENOUGH_FOR_A_WISH = 2
IMPLIED_SCORE = 0.7

Implied = Literal["", "thing", "wish", "verdict"]
"""What the question shows a finding to be, which its words alone do not."""


class Reading(NamedTuple):
    finding: Finding
    implied: Implied = ""


def says_nothing(role: ColumnRole, text: str) -> bool:
    """Whether it answers the question with "Nothing", and so is a review though there is nothing to read."""
    return role != "open" and is_wholly("plain_nothing" if role == "suggestions" else "nothing", text)


def read_answer(role: ColumnRole, result: Result) -> list[Reading]:
    findings = [_without_excess(finding, result.text) for finding in result.findings]
    if role == "open":
        return list(map(Reading, findings))
    clauses = [_Clause(result.text, words, findings) for words in _clauses(result)]
    # "Nothing, lovely staff" goes on to praise.
    is_content = bool(clauses) and clauses[0].opens_with_nothing
    readings = [
        r for clause in clauses for r in (clause.as_liked() if role == "likes" else clause.as_faulted(role, is_content))
    ]
    if readings or role == "likes" or is_content:
        return readings
    return [reading for clause in clauses for reading in clause.as_a_whole()]


def _without_excess(finding: Finding, text: str) -> Finding:
    """In much of the world "too good" is high praise. "Too good to be true" is not, nor is "not too good"."""
    start, end = finding.opinion.start, finding.opinion.end
    if finding.polarity != "NEG" or "too " not in text[max(start - 4, 0) : end].lower():
        return finding
    last = finding.opinion.text.split()[-1].lower()
    is_liking = last in word_list("verdicts") and opinion_polarities().get(last) == "POS"
    is_denied = any(is_negator(word.form) for word in split_words(text[max(start - 30, 0) : end]))
    if is_liking and not is_denied and not text[end:].lower().startswith((" to ", " for ")):
        return finding.model_copy(update={"polarity": "POS"})
    return finding


def _clauses(result: Result) -> Iterator[list[Word]]:
    for sentence in result.sentences:
        words = split_words(result.text, within=sentence) if sentence.language == ENGLISH.code else []
        clause: list[Word] = []
        for position, word in enumerate(words):
            if clause and (word.form.lower() in WORDS["clause_ends"] or starts_anew(words, position)):
                yield clause
                clause = []
            clause.append(word)
        if clause:
            yield clause


def _items(clause: Sequence[Word]) -> Iterator[list[Word]]:
    """The parts of a list, without their punctuation."""
    item: list[Word] = []
    for word in clause:
        if word.form.lower() in WORDS["item_ends"]:
            yield item
            item = []
        elif word.form[-1].isalnum() and word.form.lower() not in WORDS["clause_ends"]:
            item.append(word)
    yield item


class _Clause:
    def __init__(self, text: str, words: list[Word], findings: Sequence[Finding]) -> None:
        self._text, self._words = text, words
        items = list(filter(None, _items(words)))
        empty = [item for item in items if _is_empty(joined(item))]
        self.opens_with_nothing = bool(empty) and empty[0] is items[0]
        self._items = [item for item in items if item not in empty]
        own = (f for f in findings if words[0].start <= f.opinion.start < words[-1].end)
        self._findings = [f for f in own if not any(word_range(item, f.opinion) for item in empty)]
        self._said = " ".join(map(joined, self._items)).lower()
        self._is_wishing = bool(PATTERNS["wishing"].search(self._said))
        self._is_statement = bool(PATTERNS["statement"].search(self._said))
        self._is_bare = not self._is_statement and all(len(item) <= LONGEST_ITEM for item in self._items)

    def as_liked(self) -> Iterator[Reading]:
        """A bare phrase goes against the question only in words that are bad anywhere."""
        if not self._is_bare:
            yield from map(Reading, self._findings)
            return
        for item in self._items:
            own = [finding for finding in self._findings if word_range(item, finding.opinion)]
            if is_wholly("the_end", joined(item)):
                continue
            if "NEG" not in _polarities(item) and not ("POS" in _polarities(item) and _is_denied(item)):
                own = [finding for finding in own if finding.polarity != "NEG"]
            yield from map(Reading, own) if own else self._named(item, "POS")

    def as_faulted(self, role: ColumnRole, is_content: bool) -> Iterator[Reading]:
        for finding in self._findings:
            if finding.polarity != "NEG" and self._is_wish(finding, role, is_content):
                yield Reading(finding.model_copy(update={"polarity": "NEG"}), "wish")
            elif finding.polarity == "NEG" and (self._is_wishing or self._is_bare) and self._asks_for_more(finding):
                yield Reading(finding, "wish")
            else:
                yield Reading(finding)
        for item in self._items if self._is_bare else ():
            is_read = any(word_range(item, span) for finding in self._findings for span in finding.spans)
            if not is_read and not (is_content and "POS" in _polarities(item)):
                yield from self._named(item, "NEG")

    def as_a_whole(self) -> Iterator[Reading]:
        """Where the model found nothing in an answer, the question still says that something was wrong."""
        words = [word for item in self._items for word in item]
        is_pleased = PATTERNS["content"].search(self._said) or "POS" in _polarities(words)
        if words and not self._is_bare and (self._is_wishing or _is_denied(words) or not is_pleased):
            opinion = span_of(self._text, words, 0, -1)
            yield Reading(
                Finding(opinion=opinion, polarity="NEG", score=IMPLIED_SCORE), "wish" if self._is_wishing else ""
            )

    def _asks_for_more(self, finding: Finding) -> bool:
        return any(is_comparative(self._words[i].form.lower()) for i in word_range(self._words, finding.opinion))

    def _is_wish(self, finding: Finding, role: ColumnRole, is_content: bool) -> bool:
        places = word_range(self._words, finding.opinion)
        opinion = [self._words[place].form.lower() for place in places]
        modified = [word.form.lower() for word in self._words[max(places.start - 1, 0) : places.stop]]
        is_more = any(map(is_comparative, modified))
        signs = {
            "is asked for suggestions": role == "suggestions",
            "has a word of wishing": self._is_wishing,
            "is a comparative": is_more,
            "is a bare phrase": self._is_bare,
            "names a quality, and does not grant it": PATTERNS["quality"].match(" ".join(opinion)),
            "states how things are": self._is_statement and not self._is_wishing,
            "is a bare verdict": not is_more and not word_list("verdicts").isdisjoint(opinion),
            "is content with things as they are": PATTERNS["content"].search(self._said)
            or (is_content and not is_more and not self._is_wishing),
        }
        return sum(WISH_POINTS[sign] for sign, holds in signs.items() if holds) >= ENOUGH_FOR_A_WISH

    def _named(self, item: list[Word], polarity: Polarity) -> Iterator[Reading]:
        """A thing that is named and no more has the polarity of the question."""
        said, forms = joined(item).lower(), [word.form.lower() for word in item]
        opinion = span_of(self._text, item, 0, -1)
        if is_wholly("everything", said):
            yield Reading(Finding(opinion=opinion, polarity=polarity, score=IMPLIED_SCORE), "verdict")
            return
        is_more = any(map(is_comparative, forms))
        is_praise = PATTERNS["content"].search(said) or (
            "POS" in _polarities(item) and forms[0] in word_list("verdicts")
        )
        things = [i for i, form in enumerate(forms) if form.isalpha() or "-" in form]
        things = [i for i in things if not is_grammatical(forms[i]) and not is_comparative(forms[i])]
        if not things or (polarity == "NEG" and is_praise and not is_more):
            return
        is_wish = polarity == "NEG" and (is_more or self._is_wishing or PATTERNS["quality"].search(said))
        is_phrase = not self._is_wishing and things[-1] - things[0] < 3
        aspect = span_of(self._text, item, things[0], things[-1]) if is_phrase else NO_ASPECT
        finding = Finding(aspect=aspect, opinion=opinion, polarity=polarity, score=IMPLIED_SCORE)
        yield Reading(finding, "wish" if is_wish else "thing")


def _is_empty(said: str) -> bool:
    return is_wholly("nothing", said) or is_wholly("non_answer", said)


def _is_denied(words: Sequence[Word]) -> bool:
    return any(is_negator(word.form) for word in words)


def _polarities(words: Sequence[Word]) -> set[Polarity | None]:
    return {opinion_polarities().get(word.form.lower()) for word in words}
