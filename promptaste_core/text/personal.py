"""Masking e-mail addresses, phone numbers and card numbers. A mask is as long as what it hides, so offsets hold."""

import re

MASK = "*"
_AT = r"(?:[@\uff20]|&(?:amp;)?(?:\#0?64|\#x40|commat);|%40|\ ?[\[(]at[\])]\ ?)"
_DOT = r"(?:\.|\ ?[\[(]dot[\])]\ ?)"
_ADDRESS = re.compile(rf"(?xi)(?<![\w.+'-])[\w.+'-]{{1,64}}{_AT}[\w-]{{1,63}}(?:{_DOT}[\w-]{{1,63}})+")
_AT_SIGN = re.compile(f"(?xi){_AT}")
_GAP = r"[\ \u00a0\u202f.\u2010-\u2015-]"
_DIGITS = re.compile(rf"(?:\(?\+\ ?|\()?\d(?:(?:\)?{_GAP}{{0,3}}\(?|/(?=\d{{5}}))\d){{6,}}")
_DATES = re.compile(
    r"""(?x)(?<![\d.-])(?:(?:19|20)\d\d([-.])[01]?\d\1[0-3]?\d|[0-3]?\d([-.])[0-3]?\d\2(?:19|20)\d\d)(?!\d|[-.]\d)"""
)
_OTHER_NUMBERS = re.compile(
    r"""(?x)(?:(?:19|20)\d\d\W{0,3})+  # years
    |[1-9]\d{0,2}(?:[.\ ]000)+|[1-9]\d*00\ ?\W\ ?[1-9]\d*00  # a round amount, or a range of them
    |[1-9]?\d(?:\.\d\d?)?(?:\W{1,3}[1-9]?\d(?:\.\d\d?)?){1,3}|(?:\d\W{1,3})+\d\d?  # a few small ones, or counting"""
)
_CALLING = re.compile(r"(?i)\b(?:call|ring|text|phone|tel|telephone|mobile|cell|whatsapp|fax|contact|reach)\b\D{0,25}$")
FEWEST_DIGITS = 9
"""Of a number that nothing else shows to be a phone's."""


def masked(text: str) -> str:
    if _AT_SIGN.search(text):
        text = _ADDRESS.sub(lambda match: MASK * len(match[0]), text)
    if not _DIGITS.search(text):
        return text
    # Dates are set aside first, since one often stands next to a time or a phone number.
    undated = _DATES.sub(lambda match: "_" * len(match[0]), text)
    characters = list(text)
    for match in _DIGITS.finditer(undated):
        is_announced = "+" in match[0] or _CALLING.search(text[max(match.start() - 40, 0) : match.start()])
        if (is_announced or sum(map(str.isdigit, match[0])) >= FEWEST_DIGITS) and not _OTHER_NUMBERS.fullmatch(
            match[0]
        ):
            characters[match.start() : match.end()] = MASK * len(match[0])
    return "".join(characters)


def masked_value(value: str, column: str) -> str:
    """Digits alone in a column of groups are a product's or a branch's, unless they have a card's length or name."""
    is_code = value.isdigit() and len(value) < 15 and not re.search(r"(?i)phone|tel|mobile|cell|contact|card", column)
    return value if is_code else masked(value)
