"""What a column's name says that it holds."""

import re
from functools import lru_cache

from promptaste.reviews.vocabulary import ENOUGH, PATTERNS, WORDS, Signs, points
from promptaste.schemas.service import ColumnRole
from promptaste.text.english import is_grammatical

_COLUMN_WORDS = WORDS.body | WORDS.titles | WORDS.facts | WORDS.other_names


def plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


def name_words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower()
    return [part for word in re.findall(r"[^\W\d_]+", spaced) for part in PATTERNS["glued"].sub(r"\1 \2", word).split()]


def is_question(name: str) -> bool:
    return bool(PATTERNS["question"].search(" ".join(name[:500].replace("_", " ").split())))


def is_copy(name: str) -> bool:
    """A script's version of another column, such as `cleaned_text`."""
    return not WORDS.copies.isdisjoint(name_words(name)) and not is_question(name)


def is_bare_comment(name: str) -> bool:
    """It does not say whose comment it is: "staff comments" are by the staff, or about them."""
    words = set(name_words(name)) - WORDS.containers
    return words == {"comment"} or bool(
        words & WORDS.commenters and words - WORDS.commenters in ({"comment"}, {"comments"})
    )


def is_usual(name: str) -> bool:
    """It could well be a cell of a header."""
    words = name_words(name)
    if name.endswith((".", "!")):
        return False
    return is_question(name) or means_text(name) or (len(words) <= 4 and not _COLUMN_WORDS.isdisjoint(words))


@lru_cache(1 << 12)
def means_text(name: str) -> bool:
    """The name alone says that these are the customer's words."""
    return sum(points(text_signs(name), "text").values()) >= ENOUGH


def text_signs(name: str) -> Signs:
    listed = name_words(name)
    words, last, comments = set(listed), listed[-1] if listed else "", WORDS.body | WORDS.sides
    if is_question(name):
        spaced = " ".join(listed)
        asks_opinion = words & comments or asks_for(name) != "open" or PATTERNS["opinion_question"].search(spaced)
        no_answer = PATTERNS["no_answer"].search(name) or (PATTERNS["fact_question"].match(spaced) and not asks_opinion)
        return {"is a survey's question": True, "is named as a fact about the review or its subject": no_answer}
    # Neither "Advice to management" nor "Comments about our host" is by those whom it names.
    if "advice" in words or (len(words) > 4 and not re.search(r"[_./]", name.rstrip("."))):
        invites = "advice" in words or (words & WORDS.body and not words & (WORDS.answers | {"reply"}))
        return {"has a word for comments in its name": invites}
    if words & WORDS.answers:  # The customer's in a survey, and the company's beside a review.
        return {"is named as someone else's words": words & (WORDS.other_parties | WORDS.things | {"review", "staff"})}

    title = words & WORDS.titles
    of_thing = words & WORDS.things and not words & WORDS.reviews
    of_author = words & (WORDS.authors | {"author"}) and not words & WORDS.body
    # "Location comments" are comments, and "comment location" is a location.
    fact = last in WORDS.facts or (words & WORDS.facts and last not in comments - WORDS.containers)
    own = set(name_words(re.split(r"[./]", name)[-1]))  # Without the objects that it is nested in.
    return {
        "has a word for comments in its name": words & comments,
        "has no other word in its name": own & comments and own <= comments | WORDS.qualifiers | WORDS.authors,
        "is named as a title": title,
        "is named as someone else's words": words & WORDS.other_parties
        or (words & WORDS.comments and words & WORDS.companies),
        "is named as a fact about the review or its subject": (
            of_thing or of_author if title else fact or (of_thing and words & WORDS.descriptions)
        ),
    }


def asks_for(name: str) -> ColumnRole:
    spaced = PATTERNS["denied_like"].sub("dislike", " ".join(name_words(name)))
    likes, dislikes, suggestions = (PATTERNS[role].search(spaced) for role in ("likes", "dislikes", "suggestions"))
    if PATTERNS["any_comment"].search(spaced) or (likes and (dislikes or suggestions)):
        return "open"
    return "dislikes" if dislikes else "suggestions" if suggestions else "likes" if likes else "open"


def date_signs(name: str) -> Signs:
    words = set(name_words(name)) - WORDS.wrappers
    if words & WORDS.times and words - WORDS.times == {"response"}:  # In a survey, the response is the review.
        return {"is named as a time": True}
    timed = words & (WORDS.times | WORDS.writing | WORDS.later)
    telling = words - WORDS.times - WORDS.time_spellings
    of_writing = telling <= WORDS.writing | WORDS.reviews
    return {
        "is named as the time of something else": words & WORDS.other_times or len(words) > 8,
        "is named as a time": timed,
        "is named as some time of the review": timed and not of_writing and words & WORDS.near_writing,
        "is named as a date and nothing else": timed and not telling,
        "is named as the time of writing": timed and telling and of_writing,
    }


def rating_signs(name: str) -> Signs:
    wholes = WORDS.wholes | WORDS.things
    if is_question(name):
        asked = PATTERNS["whole_question"].match(" ".join(name_words(name)))
        return {
            "is named as something overall": PATTERNS["overall_question"].search(name),
            "is named as a rating of the whole": asked
            and all(w in wholes or is_grammatical(w) or w == "today" for w in asked["what"].split()),
        }
    words = set(name_words(name)) - WORDS.wrappers
    rest = words - WORDS.ratings - WORDS.own_ratings - WORDS.rating_fillers
    bare = words & WORDS.ratings and not rest
    return {
        "is named as a rating of the whole": (words & WORDS.ratings and rest and rest <= wholes)
        or PATTERNS["thumb"].match(" ".join(name_words(name))),
        "is named as something overall": "overall" in words and not bare and not words & WORDS.other_ratings,
        "is named as a rating and nothing else": bare,
        "is named as the reviewer's own rating": bare and words & WORDS.own_ratings,
    }


def id_signs(name: str) -> Signs:
    spaced = " ".join(name_words(name))
    stated = PATTERNS["review_id"].search(spaced)
    return {
        "is named as an id": PATTERNS["any_id"].search(spaced),
        "is named as the review's id or address": stated,
        "is the review's id, and no address": stated and spaced.endswith("id"),
    }
