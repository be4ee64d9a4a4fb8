"""What a cell holds: a value, a choice from a scale, a name, or someone's own words."""

import ast
import re
from contextlib import suppress

from promptaste.reviews.vocabulary import WORDS
from promptaste.text.english import is_grammatical, is_negator, opinion_vocabulary

_WORD = re.compile(r"[^\W\d_]+(?:['\u2019][^\W\d_]+)?")
_VALUE = re.compile(
    r"""[-+$\u00a3\u20ac]?\d[-+\d\s.,:/%TZE]*(?:[AP]M|UTC|GMT)?  # a number, a date or a time
    |(?:https?://|www\.)\S+|\S+@\S+\.\w+
    |[A-Z_:-]{0,12}\d[\w:-]*  # a code""",
    re.VERBOSE | re.IGNORECASE,
)
_STRUCTURE = re.compile(r"""\[\s*['"{\[]|\{\s*['"]|https?://|www\.""")
_BYTES = re.compile(r"""b(['"])(?:\\[\\'"nrtx]|(?!\1)[^\\])*+\1""")
_SAMPLE = 300
SENTENCE_WORDS = 5


def is_blank(value: object) -> bool:
    return value is None or not str(value).strip()


def cell_text(value: object) -> str:
    return "" if value is None else str(value).strip()


def unprinted(text: str) -> str:
    """What a script meant when it wrote Python's bytes, as in b'wasn\\xe2\\x80\\x99t'."""
    if text.startswith(("b'", 'b"')) and _BYTES.fullmatch(text):
        with suppress(ValueError, SyntaxError):
            return str(ast.literal_eval(text).decode())
    return text


def is_value(text: str) -> bool:
    """A number, a date, a code or an address on the web."""
    return len(text) < _SAMPLE and bool(_VALUE.fullmatch(text))


def words_in(text: str) -> list[str]:
    """The first of them. A value, a list and an object have none."""
    if is_value(text) or (_STRUCTURE.match(text) and (" " not in text or text[-1] in "]}")):
        return []
    return _WORD.findall(text[:_SAMPLE])


def is_choice(text: str) -> bool:
    """A point of a survey's scale."""
    return all(word.lower() in WORDS.scale for word in words_in(text))


def judges(text: str) -> bool:
    return any(word.lower() in opinion_vocabulary() or is_negator(word) for word in words_in(text))


def is_prose(text: str) -> bool:
    """Running words, which a name, an address or a label is not."""
    words = words_in(text)
    if any(len(word) > 8 and ord(word[0]) > 0xE00 for word in words):  # A script that is written without spaces.
        return True
    if len(words) < 2 or " " not in text or is_choice(text):
        return False
    if all(word[0].isupper() or is_grammatical(word) for word in words) and not text.isupper():
        # Capitals mark a name, unless the rest is a sentence: "It was OK."
        return text.endswith((".", "!")) and any(map(is_grammatical, words))
    return len(words) >= SENTENCE_WORDS or judges(text) or any(map(is_grammatical, words))
