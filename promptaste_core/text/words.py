"""Raw text to words. Every offset points into the text as it was given."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from promptaste.schemas.triplets import Sentence, Span
from promptaste.text.english import is_grammatical, singular
from promptaste.text.language import ENGLISH, Language
from promptaste.text.markup import APOSTROPHE, BLOCK_TAGS, COLOUR_CODE, GARBLED_APOSTROPHE, INLINE_TAGS

LONGEST_WORD = 40
NEGATION = "n't"

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u00ad])"
_CUT_MARKUP = re.compile(r"<[^<>]{0,220} [A-Za-z0-9.,!?()-]|\x1b")
_PLAIN_MARKS = str.maketrans("\u2013\u2014\u2018\u2019\u201c\u201d\u2026\u3002", "--''\"\"..")
_GLUED = re.compile(r"([A-Z]?[a-z]{3,})([A-Z][a-z]{2,})")


class Word(NamedTuple):
    form: str
    """What the models read: plain punctuation, and at most `LONGEST_WORD` characters."""
    start: int
    end: int
    starts_block: bool = False
    """It opens a paragraph, a list item or a capitalised line."""


@cache
def _token(language: Language) -> re.Pattern[str]:
    after_stem = "|".join(rf"(?<=\b{stem}n)" for stem in sorted(language.negated_stems))
    after_host = "|".join(rf"(?<=\b{host})" for host in sorted(language.hosts))
    # The end of "wasn't", also as "wasn 't", "wasnt" and "wasn t".
    negation = rf"n(?:[ ]?{APOSTROPHE}t\b|(?=[ ]?t\b)(?:{after_stem})[ ]?t)"
    clitic = "|".join(sorted(language.clitics))
    return re.compile(
        rf"""
        (?P<gap>\n\s*\n|\r\s*\r|</?(?:{BLOCK_TAGS})\b[^<>]{{0,200}}>)
        |(?P<newline>[\n\r\u2028\u2029\u2022])
        |(?P<markup></?(?:{INLINE_TAGS}|img|script|style)\b[^<>]{{0,200}}>|&(?:nbsp|quot|lt|gt);|{COLOUR_CODE})
        |(?P<negation>{negation})
        |(?P<clitic>(?:(?<=[\w ]){APOSTROPHE}|(?=[ ](?:{clitic})\b(?!-))(?:{after_host})[ ])(?P<ending>{clitic})\b)
        |(?P<word>\d+(?:[.,:]\d+)+|(?:(?!{negation}|{GARBLED_APOSTROPHE}){_LETTER})+(?:-{_LETTER}+)*)
        |(?P<ampersand>&amp;)
        |(?P<mark>(?P<first>[!-/:-@\[-`{{-~\u2013\u2014\u2018\u2019\u201c\u201d\u2026\u3002\u00a3\u20ac])(?P=first)*)
        """,
        re.VERBOSE | re.IGNORECASE,
    )


def split_words(text: str, language: Language = ENGLISH, within: Sentence | None = None) -> list[Word]:
    """Words and punctuation. Markup, emoji and control characters count as spaces."""
    words = []
    gap = newline = False
    first_offset, last_offset = (within.start, within.end) if within else (0, len(text))
    for match in _token(language).finditer(text, first_offset, last_offset):
        kind, form, start = match.lastgroup, match.group(), match.start()
        if kind in ("gap", "newline", "markup"):
            gap, newline = gap or kind == "gap", newline or kind == "newline"
            continue
        if kind == "negation":
            form = NEGATION
        elif kind == "clitic":
            form, start = "'" + match["ending"], start + form.startswith(" ")
        elif kind != "word":
            form = form[0].translate(_PLAIN_MARKS)
        elif not form.isascii():
            form = form.replace("\u00ad", "") or form
        elif not form.islower() and (first := _glued_to_next(form, language)):
            words.append(Word(first[:LONGEST_WORD], start, start + len(first), gap))
            form, start, gap = form[len(first) :], start + len(first), True
        # A line that goes on in lower case was only wrapped.
        words.append(Word(form[:LONGEST_WORD], start, match.end(), gap or (newline and not form.islower())))
        gap = newline = False
    return words


def is_clitic(form: str) -> bool:
    """The second half of what a reader sees as one word."""
    return form == NEGATION or (form[0] == "'" and len(form) > 1)


def joined(words: Iterable[Word]) -> str:
    return " ".join(word.form for word in words).replace(" n't", NEGATION).replace(" '", "'")


def lower_words(text: str) -> list[str]:
    return [word.form.lower() for word in split_words(text)]


def content_words(text: str) -> list[str]:
    """In the singular, and without punctuation, pronouns and function words."""
    words = (word for word in lower_words(text) if word[0].isalnum() and word != NEGATION)
    return [singular(word) for word in words if not is_grammatical(word)]


def _glued_to_next(form: str, language: Language) -> str | None:
    """The first word of "smallGreat", where a scraper lost a line break. A name such as "PowerPoint" is one word."""
    parts = _GLUED.fullmatch(form)
    if parts and (parts[1].islower() or parts[2].lower() in language.grammatical):
        return parts[1]
    return None


@cache
def _cut(language: Language) -> re.Pattern[str]:
    second_half = "|".join(["t", *language.clitics])
    return re.compile(rf" (?=[A-Za-z0-9.,!?()-])(?<=[A-Za-z0-9.,!?():-] )(?!(?i:{second_half})\b)")


def chunks_of(text: str, language: Language) -> list[str]:
    """The text, cut at each space across which `split_words` reads nothing, so that the parts can be split apart."""
    if ("<" in text or "\x1b" in text) and _CUT_MARKUP.search(text):
        return [text]
    return _cut(language).split(text)


def word_range(words: Sequence[Word], span: Span) -> range:
    """The positions of the words that `span` touches."""
    touched = [i for i, word in enumerate(words) if word.start < span.end and span.start < word.end]
    return range(touched[0], touched[-1] + 1) if touched else range(0)


def span_of(text: str, words: Sequence[Word], first: int, last: int) -> Span:
    return Span.of(text, words[first].start, words[last].end)
