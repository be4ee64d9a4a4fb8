"""What a column's name says that it holds."""

import re
from enum import Enum, auto


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


BODY = _set(
    """review reviews text body content contents comment comments feedback sentence verbatim message remark remarks
    opinion testimonial complaint complaints suggestion suggestions caption experience reason"""
)
SIDES = _set(
    """pro pros con cons liked disliked like dislike likes dislikes positive positives negative negatives good bad plus
    minus advantages disadvantages strengths weaknesses praise improve improvement improvements advice"""
)
POSSIBLE_SIDES = _set("loved hated enjoyed best worst better highlights lowlights")
"""These name a side of a review as well as a product's selling points, so the cells must decide."""
TITLES = _set("title headline summary subject heading header")
_AUTHORS = _set("customer guest user reviewer client visitor buyer employee")
_QUALIFIERS = _AUTHORS | _set(
    """full main public private free open ended additional other general overall any your the original translated
    translation english en points parts label value raw html"""
)
_OTHER_PARTIES = _set(
    """reply replies replied owner host manager management mgmt hotelier developer dev seller merchant vendor agent
    admin internal moderator moderation official our resolution action follow followup ai gpt generated"""
)
_COMMENTERS = _set("staff team hotel restaurant store shop")
_ANSWERS = _set("response responses answer answers")
_THINGS = _set("product item hotel property listing place app business company store shop job room book movie brand")
_FACTS = _set(
    """name names username author url urls link id address location city country tag tags topic topics category
    categories type date time info meta metadata amenities features specs specifications about bio sentiment keywords
    language source status count question prompt image images photo photos"""
)
_COPIES = _set("clean cleaned processed preprocessed normalized normalised lemmatized stemmed tokens lower raw html")
_WRAPPERS = _set("attributes data fields properties node label value")
_COLUMN_WORDS = BODY | TITLES | _FACTS | _set("rating score stars created timestamp email description number")
_QUESTION = re.compile(
    r"\W*Q(?:ID)?\d+(?![\da-z])"
    r"|(?:\d+\W+)?(?:what|how|why|which|please|tell us|describe|anything|is there|do you)\b"
    r"|.*\?\W*$|.*\? [-(\[]",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\byour (?:\w+ )?(?:name|e-?mail|address|phone|job title)\b", re.IGNORECASE)
_GLUED = re.compile(r"^(reviews?|comment)(text|body|content|title|date|time|id|rating|score)$")


class Kind(Enum):
    TEXT = auto()
    """The name alone says that these are the customer's words."""
    LIKELY = auto()
    """They are, if the cells are prose: a survey's question, or a name such as "food comments"."""
    TITLE = auto()
    UNKNOWN = auto()
    NEVER = auto()
    """A reply, or a fact about the review, its author or what is reviewed."""


def plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


def name_words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower()
    return [part for word in re.findall(r"[^\W\d_]+", spaced) for part in _GLUED.sub(r"\1 \2", word).split()]


def own_words(name: str) -> set[str]:
    """Without those that APIs wrap every field in."""
    return set(name_words(name)) - _WRAPPERS


def is_question(name: str) -> bool:
    return bool(_QUESTION.match(" ".join(name[:500].replace("_", " ").split())))


def is_copy(name: str) -> bool:
    """A script's version of another column, such as `cleaned_text`."""
    return not _COPIES.isdisjoint(name_words(name)) and not is_question(name)


def is_bare_comment(name: str) -> bool:
    """It does not say whose comment it is: "staff comments" are by the staff, or about them."""
    words = set(name_words(name)) - {"text", "content", "body"}
    return words == {"comment"} or (bool(words & _COMMENTERS) and words - _COMMENTERS in ({"comment"}, {"comments"}))


def is_usual(name: str) -> bool:
    """It could well be a cell of a header."""
    words = name_words(name)
    if name.endswith((".", "!")):
        return False
    return is_question(name) or kind_of(name) is Kind.TEXT or (len(words) <= 4 and not _COLUMN_WORDS.isdisjoint(words))


def kind_of(name: str) -> Kind:
    words = set(name_words(name))
    if is_question(name):
        # Qualtrics adds its own analysis as "Q2 - Topics".
        analysis = re.search(r" - (?:parent )?(?:topic|sentiment)", name, re.IGNORECASE)
        return Kind.NEVER if analysis or _PERSONAL.search(name) else Kind.LIKELY
    if "advice" in words:  # "Advice to management" is not by the management.
        return Kind.LIKELY
    if len(words) > 4 and not re.search(r"[_./]", name.rstrip(".")):  # A survey's statement: "Comments about our host".
        return Kind.LIKELY if words & BODY and not words & (_ANSWERS | {"reply"}) else Kind.UNKNOWN
    if words & _OTHER_PARTIES or (words & _ANSWERS and words & (_THINGS | {"review", "staff"})):
        return Kind.NEVER
    if words & _ANSWERS:  # The customer's in a survey, and the company's beside a review.
        return Kind.UNKNOWN
    if words & {"comment", "comments"} and words & {"property", "business", "company"}:
        return Kind.NEVER
    return _kind_of_field(name, words)


def _kind_of_field(name: str, words: set[str]) -> Kind:
    about_thing = bool(words & _THINGS) and not words & {"review", "reviews"}
    if words & TITLES:
        of_author = words & (_AUTHORS | {"author"}) and not words & BODY
        return Kind.NEVER if about_thing or of_author else Kind.TITLE
    # "Location comments" are comments, and "comment location" is a location.
    last = (name_words(name) or [""])[-1]
    if last in _FACTS or (words & _FACTS and last not in BODY - {"text", "content", "body"} | SIDES):
        return Kind.NEVER
    if about_thing and words & {"description", "details", "text", "content", "body", "highlights"}:
        return Kind.NEVER
    if words & {"description", "details"} and words & {"review", "complaint", "feedback"}:
        return Kind.LIKELY
    if words & (BODY | SIDES):
        own = set(name_words(re.split(r"[./]", name)[-1]))  # Without the objects that it is nested in.
        return Kind.TEXT if own & (BODY | SIDES) and own <= BODY | SIDES | _QUALIFIERS else Kind.LIKELY
    return Kind.UNKNOWN
