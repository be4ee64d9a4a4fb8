"""The words around a finding: its clause for the encoder, and its sentence for people."""

import html
import re
from bisect import bisect_right
from collections.abc import Collection, Sequence

from promptaste.schemas.marking import Run, marked_runs
from promptaste.text.english import word_list
from promptaste.text.markup import BLOCK_TAGS, COLOUR_CODE, GARBLED_APOSTROPHE, INLINE_TAGS
from promptaste.text.segmenting import STOPS
from promptaste.text.words import Word, joined

CORE_GAP = 3
CLAUSE_REACH = 8
QUOTE_REACH = 22
"""Words kept on each side."""
# Formatting only. Any other tag was typed by the reviewer, and is shown as it is.
_MARKUP = re.compile(
    rf"(?P<block></?(?:{BLOCK_TAGS})(?:\s[^<>]{{0,200}})?/?>|\r\n?)"
    rf"|(?P<inline></?(?:{INLINE_TAGS})(?:\s[\w-]+=[^<>]{{0,200}})?>|{COLOUR_CODE})"
    r"|&(?:amp;)?(?P<entity>#?\w{1,8};)"
    rf"|(?P<apostrophe>{GARBLED_APOSTROPHE})",
    re.IGNORECASE,
)


def clause(sentence: Sequence[Word], opinion: range, aspect: range, opinions: Collection[int]) -> str:
    """The opinion's own words: of "the room was small and dirty", "the room was small" and "room dirty"."""

    def goes_on(position: int) -> bool:
        form = sentence[position].form.lower() if 0 <= position < len(sentence) else "."
        return position not in opinions and form not in ",.;:!?()-" and form not in word_list("clause_ends")

    first, end = opinion.start, opinion.stop
    while first > opinion.start - CLAUSE_REACH and goes_on(first - 1) and not starts_anew(sentence, first):
        first -= 1
    while end < opinion.stop + CLAUSE_REACH and goes_on(end) and not starts_anew(sentence, end):
        end += 1
    while end > opinion.stop and sentence[end - 1].form.lower() in word_list("no_end"):
        end -= 1
    return joined(sentence[position] for position in sorted({*range(first, end), *aspect})).lower()


def core(sentence: Sequence[Word], opinion: range, aspect: range) -> str:
    """Of "the cord just does not retract any more", "cord just does not retract". A remark keeps a word or two more."""
    positions = sorted({*opinion, *aspect})
    between = range(positions[0], positions[-1] + 1)
    if not aspect:
        return clause(
            sentence[max(opinion.start - 2, 0) : opinion.stop + 3],
            range(min(opinion.start, 2), min(opinion.start, 2) + len(opinion)),
            aspect,
            (),
        )
    if len(between) <= len(positions) + CORE_GAP and all(
        sentence[position].form.isalnum() for position in set(between) - set(positions)
    ):
        positions = list(between)
    return joined(sentence[position] for position in positions).lower()


def starts_anew(sentence: Sequence[Word], position: int) -> bool:
    """Where a site has stripped the punctuation, only a capital shows the next sentence."""
    form = sentence[position].form
    capital = position > 0 and form.istitle() and form != "I" and not sentence[position - 1].form.istitle()
    return (
        capital
        and sentence[-1].form not in STOPS
        and all(word.form != "," for word in sentence[max(position - 20, 0) : position + 20])
    )


def quote_bounds(sentence: Sequence[Word], opinion: range, aspect: range) -> tuple[int, int, bool, bool]:
    """The offsets of the sentence, cut to a few lines, and whether it was cut before and after."""
    positions = [*opinion, *aspect]
    first, last = max(0, min(positions) - QUOTE_REACH), min(len(sentence) - 1, max(positions) + QUOTE_REACH)
    cut_before, cut_after = first > 0, last < len(sentence) - 1
    if sentence[-1].form not in STOPS:
        start = next((p for p in range(min(positions), first, -1) if starts_anew(sentence, p)), None)
        stop = next((p for p in range(max(positions) + 1, last + 1) if starts_anew(sentence, p)), None)
        first, cut_before = (first, cut_before) if start is None else (start, False)
        last, cut_after = (last, cut_after) if stop is None else (stop - 1, False)
    return sentence[first].start, sentence[last].end, cut_before, cut_after


def readable(text: str, offsets: Sequence[int] = ()) -> tuple[str, list[int]]:
    """The text with its formatting and entities resolved, and where the offsets then lie."""
    pieces, old_ends, new_ends = [], [0], [0]
    for match in _MARKUP.finditer(text):
        pieces.append(text[old_ends[-1] : match.start()] + _resolved(match))
        old_ends.append(match.end())
        new_ends.append(new_ends[-1] + len(pieces[-1]))
    pieces.append(text[old_ends[-1] :])
    new_ends.append(new_ends[-1] + len(pieces[-1]))

    def moved(offset: int) -> int:
        passed = bisect_right(old_ends, offset) - 1
        return min(new_ends[passed] + offset - old_ends[passed], new_ends[passed + 1])

    return "".join(pieces), [moved(offset) for offset in offsets]


def _resolved(markup: re.Match[str]) -> str:
    if markup["entity"]:
        return html.unescape(f"&{markup['entity']}")
    if markup["apostrophe"]:
        return "'"
    return "\n" if markup["block"] else ""


def quote_text(text: str, bounds: tuple[int, int, bool, bool]) -> str:
    start, end, cut_before, cut_after = bounds
    return "\u2026" * cut_before + " ".join(readable(text[start:end])[0].split()) + "\u2026" * cut_after


def quote_runs(
    text: str, bounds: tuple[int, int, bool, bool], aspect: tuple[int, int], opinion: tuple[int, int]
) -> list[Run]:
    start, end, cut_before, cut_after = bounds
    shown, (a, b, c, d) = readable(text[start:end], [offset - start for offset in (*aspect, *opinion)])
    runs = marked_runs(shown, [(a, b, "aspect"), (c, d, "opinion")])
    runs = [Run(re.sub(r"\s+", " ", run.text), run.role) for run in runs]
    ellipsis = Run("\u2026", "")
    return [*([ellipsis] if cut_before else []), *runs, *([ellipsis] if cut_after else [])]
