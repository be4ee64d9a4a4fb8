"""A question is part of its answer."""

import pytest

from promptaste.analysis.answers import read_answer, says_nothing
from promptaste.reviews.names import asks_for, text_signs
from promptaste.schemas.triplets import Finding, Result, Span
from promptaste.text.screening import screen

HEADERS = {
    "likes": "pros|Positive_Review|likedText|What did you like most?|What went well|Good points|Highlights",
    "dislikes": "cons|review_text_disliked|What didn't you like?|What did you like least?|Least favourite part|Bad"
    "|What are the biggest problems with it?|Negative review",
    "suggestions": "What could we improve?|advice_to_management|Even better if|Suggestions|What would you change?"
    "|What features would you like to see?",
    "open": "review|Anything else you would like to tell us?|What did you like or dislike?|Comments or suggestions"
    "|How did you like your stay?|What problems is it solving?|Best Western review",
}


@pytest.mark.parametrize("role", HEADERS)
def test_a_header_gives_its_role(role):
    assert {header: asks_for(header) for header in HEADERS[role].split("|")} == dict.fromkeys(
        HEADERS[role].split("|"), role
    )


@pytest.mark.parametrize(
    ("question", "is_fact"),
    [
        ("Which product did you buy?", True),
        ("3. What is your role?", True),
        ("Where could we improve?", False),
        ("What is your opinion of the course?", False),
        ("Which part was most difficult?", False),
    ],
)
def test_a_question_of_fact_is_told(question, is_fact):
    assert bool(text_signs(question)["is named as a fact about the review or its subject"]) == is_fact


@pytest.mark.parametrize(
    ("role", "text", "expected"),
    [
        ("dislikes", "Parking, the lift and noise", "Parking NEG thing|the lift NEG thing|noise NEG thing"),
        ("dislikes", "The staff were friendly and helpful", "friendly POS|helpful POS"),
        ("dislikes", "Nothing, lovely stay", "lovely POS"),
        ("dislikes", "Nothing except parking", "parking NEG thing"),
        ("dislikes", "No complaints", ""),
        ("dislikes", "We liked everything", ""),
        ("dislikes", "We had to ask twice", "We had to ask twice NEG"),
        ("dislikes", "The bed could be more comfortable", "comfortable NEG wish"),
        ("suggestions", "Clean rooms", "Clean NEG wish"),
        ("suggestions", "Cleaner rooms", "Cleaner rooms NEG wish"),
        ("suggestions", "It would be nice to have a kettle", "nice NEG wish"),
        ("suggestions", "Great service!", "Great POS"),
        ("suggestions", "Keep up the good work", "good POS"),
        ("suggestions", "The room was clean", "clean POS"),
        ("suggestions", "The room was dirty", "dirty NEG"),
        ("likes", "The view", "The view POS thing"),
        ("likes", "Small hotel", "Small hotel POS thing"),
        ("likes", "Dirty room", "Dirty NEG"),
        ("likes", "Not much, the room was small", "small NEG"),
        ("open", "Parking", ""),
        ("open", "Clean rooms", "Clean POS"),
    ],
)
def test_an_answer_is_read_with_its_question(extractor, role, text, expected):
    readings = read_answer(role, extractor.extract([text])[0])
    assert "|".join(f"{f.opinion.text} {f.polarity} {implied}".strip() for f, implied in readings) == expected


@pytest.mark.parametrize(
    ("text", "opinion", "polarity"),
    [
        ("It was too good.", "too good", "POS"),
        ("It was too good to be true.", "too good", "NEG"),
        ("It wasn't too good.", "too good", "NEG"),
        ("It was too quiet.", "too quiet", "NEG"),
    ],
)
def test_too_good_is_praise(text, opinion, polarity):
    found = Finding(opinion=Span.of(text, text.index(opinion), text.index(opinion) + len(opinion)), polarity="NEG")
    assert read_answer("open", Result.of(text, [found]))[0].finding.polarity == polarity


def test_non_answers_are_not_read():
    empty = ["Not sure", "None at this time.", "I don\u2019t know", "cant think of anything really", "Nothing so far!"]
    others = ["Not sure it works", "Nothing works", "No parking", "Nothing but trouble", "No complaints"]
    assert [text for text in [*empty, *others] if screen(text)] == empty


def test_nothing_answers_a_question_that_asks_for_something():
    assert says_nothing("dislikes", "None at this time") and says_nothing("suggestions", "Nothing!")
    assert not any(says_nothing(*pair) for pair in [("open", "Nothing"), ("dislikes", "Not sure"), ("dislikes", "N/A")])
