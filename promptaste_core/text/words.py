"""Raw text to words and sentences. Every offset points into the text as it was given."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from promptaste.schemas.triplets import Span
from promptaste.text.english import is_grammatical, singular, word_list

WINDOW = 60
"""The most words that the parser reads at once."""
OVERLAP = 20
LONGEST_WORD = 40
STOPS = frozenset(".!?")

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u00ad])"
GARBLED_APOSTROPHE = (
    r"(?:\u00e2\u20ac\u2122|\u00e2\x80\x99|\u00c3\u00a2\u00e2\u201a\u00ac\u00e2\u201e\u00a2|\u201a\u00c4\u00f4"
    r"|(?-i:(?<=[a-zI])\u00d5(?=[a-z])))"
)
"""A curly one whose bytes were read as Windows-1252 (also twice), Latin-1 or Mac Roman, or written as Mac Roman."""
_APOSTROPHE = (
    rf"(?:\\?'{{1,2}}|[\u2019\u2018`\u00b4\x92]|\ufffd{{1,3}}|{GARBLED_APOSTROPHE}"
    r"|&(?:amp;)?(?:\#0?39|\#x27|\#8217|\#x2019|apos|rsquo);)"
)
_AFTER_STEM = "|".join(rf"(?<=\b{stem}n)" for stem in sorted(word_list("negated_stems")))
_NEGATION = rf"n(?:[ ]?{_APOSTROPHE}t\b|(?=t\b)(?:{_AFTER_STEM})t)"
"""The end of "wasn't", also as "wasn 't" and "wasnt"."""
_TOKEN = re.compile(
    rf"""
    (?P<gap>\n\s*\n|\r\s*\r|</?(?:br|p|div|li|ul|ol|tr|td|h[1-6])\b[^<>]{{0,200}}>)
    |(?P<newline>[\n\r\u2028\u2029\u2022])
    |(?P<markup></?(?:a|b|i|u|em|strong|span|font|img|script|style)\b[^<>]{{0,200}}>|&(?:nbsp|quot|lt|gt);|\x1b\[[\d;]*m)
    |(?P<clitic>{_NEGATION}|(?<=[\w ]){_APOSTROPHE}(?:s|re|ve|ll|d|m)\b)
    |(?P<word>\d+(?:[.,:]\d+)+|(?:(?!{_NEGATION}|{GARBLED_APOSTROPHE}){_LETTER})+(?:-{_LETTER}+)*)
    |(?P<ampersand>&amp;)
    |(?P<mark>(?P<first>[!-/:-@\[-`{{-~\u2013\u2014\u2018\u2019\u201c\u201d\u2026\u3002\u00a3\u20ac])(?P=first)*)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CUT = re.compile(r" (?=[A-Za-z0-9.,!?()-])(?<=[A-Za-z0-9.,!?():-] )")
_CUT_MARKUP = re.compile(r"<[^<>]{0,220} [A-Za-z0-9.,!?()-]|\x1b")
_PLAIN_MARKS = str.maketrans("\u2013\u2014\u2018\u2019\u201c\u201d\u2026\u3002", "--''\"\"..")
_CLITIC_END = re.compile(r"(?:s|re|ve|ll|d|m)$", re.IGNORECASE)
_GLUED = re.compile(r"([A-Z]?[a-z]{3,})([A-Z][a-z]{2,})")


class Word(NamedTuple):
    form: str
    """What the models read: plain punctuation, and at most `LONGEST_WORD` characters."""
    start: int
    end: int
    starts_block: bool = False
    """It opens a paragraph, a list item or a capitalised line."""


def split_words(text: str) -> list[Word]:
    """Words and punctuation. Markup, emoji and control characters count as spaces."""
    words = []
    gap = newline = False
    for match in _TOKEN.finditer(text):
        kind, form, start = match.lastgroup, match.group(), match.start()
        if kind in ("gap", "newline", "markup"):
            gap, newline = gap or kind == "gap", newline or kind == "newline"
            continue
        if kind == "clitic":
            form = "n't" if form[0] in "nN" else "'" + _CLITIC_END.findall(form)[0]
        elif kind != "word":
            form = form[0].translate(_PLAIN_MARKS)
        elif not form.isascii():
            form = form.replace("\u00ad", "") or form
        elif not form.islower() and (first := _glued_to_next(form)):
            words.append(Word(first[:LONGEST_WORD], start, start + len(first), gap))
            form, start, gap = form[len(first) :], start + len(first), True
        # A line that goes on in lower case was only wrapped.
        words.append(Word(form[:LONGEST_WORD], start, match.end(), gap or (newline and not form.islower())))
        gap = newline = False
    return words


def lower_words(text: str) -> list[str]:
    return [word.form.lower() for word in split_words(text)]


def content_words(text: str) -> list[str]:
    """In the singular, and without punctuation, pronouns and function words."""
    words = (word for word in lower_words(text) if word[0].isalnum() and word != "n't")
    return [singular(word) for word in words if not is_grammatical(word)]


def _glued_to_next(form: str) -> str | None:
    """The first word of "smallGreat", where a scraper lost a line break. A name such as "PowerPoint" is one word."""
    parts = _GLUED.fullmatch(form)
    if parts and (parts[1].islower() or is_grammatical(parts[2])):
        return parts[1]
    return None


def chunks_of(text: str) -> list[str]:
    """The text, cut at each space across which `split_words` reads nothing, so that the parts can be split apart."""
    if ("<" in text or "\x1b" in text) and _CUT_MARKUP.search(text):
        return [text]
    return _CUT.split(text)


def split_sentences(text: str) -> list[list[Word]]:
    sentences: list[list[Word]] = []
    for word in split_words(text):
        if not sentences or word.starts_block or _ends(sentences[-1], word):
            sentences.append([])
        sentences[-1].append(word)
    return sentences


def _ends(sentence: list[Word], following: Word) -> bool:
    last = sentence[-1]
    return last.form in STOPS and ends_sentence(
        [word.form for word in sentence[-2:]], following.form, last.end - last.start > 1, following.start > last.end
    )


def ends_sentence(tail: Sequence[str], following: str, repeated: bool, spaced: bool) -> bool:
    """`tail` is one of `STOPS`, after the word before it if its sentence has one. A space follows it if `spaced`."""
    if following in ".!?)":
        return False
    if repeated and tail[-1] == ".":  # An ellipsis often joins an aspect to its opinion.
        return following[0].isupper()
    if tail[-1] != "." or len(tail) == 1:
        return True
    before = tail[0].lower()
    capitalised = following[0].isupper() and spaced
    if before in word_list("titles") or (len(before) == 1 and before.isalpha()):
        return capitalised and is_grammatical(following)  # "Dr. Li" goes on, and "Main St. The" does not.
    return capitalised or before not in word_list("abbreviations")


def word_range(words: Sequence[Word], span: Span) -> range:
    """The positions of the words that `span` touches."""
    touched = [i for i, word in enumerate(words) if word.start < span.end and span.start < word.end]
    return range(touched[0], touched[-1] + 1) if touched else range(0)


def span_of(text: str, words: Sequence[Word], first: int, last: int) -> Span:
    return Span.of(text, words[first].start, words[last].end)
