from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptaste.analysis.quotes import clause, readable
from promptaste.grouping.embedding import Encoder
from promptaste.grouping.reader import PhraseReader
from promptaste.grouping.space import Clauses, Space
from promptaste.grouping.themes import themes_of
from promptaste.grouping.topics import group_topics, whole_spellings
from promptaste.text.words import split_words


@pytest.fixture(scope="module")
def encoder(model):
    return Encoder(model)


def test_a_phrase_has_the_same_vector_in_any_company(encoder):
    phrases = ["dirty room", "a very slow lift", "rude staff", "dirty room", "noise", "cold soup"]
    phrases += [f"the {thing} was {fault}." for thing in ("room", "pool", "bed") for fault in ("cold", "dirty")]
    np.testing.assert_array_equal(encoder(phrases), np.vstack([encoder([phrase]) for phrase in phrases]))


def test_topics_follow_meaning_rather_than_the_last_word(encoder):
    expected = {
        "room": ["rooms", "hotel room"],
        "service": [],
        "wifi": ["wi-fi", "internet", "internet service", "wireless internet access", "wifi connection"],
        "staff": ["night staff", "employees"],
        "bathroom": [],
        "bar": ["lobby bar"],
        "charge": ["fees", "bill"],
        "gym": ["fitness room"],
        "minibar": ["mini bar"],
        "room service": [],
        "doorman": [],
        "door": ["sliding door"],
        "hotel": ["place"],
    }
    counts = Counter({topic: 200 - 15 * rank for rank, topic in enumerate(expected)})
    counts.update({aspect: 3 for aspects in expected.values() for aspect in aspects})
    topics = group_topics(counts, {}, encoder, whole_spellings(["hotel"]))
    assert topics == {aspect: topic for topic, aspects in expected.items() for aspect in (topic, *aspects)}


def test_an_edited_topic_stays_and_draws_new_spellings(encoder):
    counts = Counter({"wifi": 9, "wi-fi": 2, "internet": 5, "guest wifi": 1, "pool": 4, "pools": 1})
    fixed = {"wifi": "Network", "internet": "Web", "pool": ""}
    topics = group_topics(counts, fixed, encoder, whole_spellings(["hotel"]))
    assert topics == fixed | {"wi-fi": "Network", "guest wifi": "Network", "pools": ""}


def test_themes_say_what_is_wrong_and_verdicts_say_nothing(model):
    expected = {
        "the boiler rattled all night": "noise",
        "the boiler was caked in dust": "dirt",
        "the boiler packed up": "broken",
        "a dreadful campsite": "other",
        "never again will we come": "other",
    }
    space = Space(PhraseReader(model), Clauses(list(expected), list(expected), np.arange(len(expected))))
    assert themes_of(space, None).tolist() == list(expected.values())


def test_a_clause_holds_one_opinion_and_its_aspect():
    words = split_words("We came late, but the room was small and very dirty.")
    assert clause(words, range(8, 9), range(6, 7), {8, 11}) == "the room was small"
    assert clause(words, range(11, 12), range(6, 7), {8, 11}) == "room very dirty"


PIECES = {"<br/>": "\n", "<b>": "", "&amp;": "&", "&#39;": "'", "\r\n": "\n", "<script>": "<script>", "a < b": "a < b"}
PIECES |= {
    "n\u00e2\u20ac\u2122t": "n't",
    "word ": "word ",
    "😀": "😀",
    "R&D ": "R&D ",
    "<a tiny room>": "<a tiny room>",
}


@given(st.lists(st.sampled_from(list(PIECES)), max_size=12))
def test_offsets_follow_the_text_when_markup_is_resolved(pieces):
    offsets = [len("".join(pieces[:i])) for i in range(len(pieces) + 1)]
    text, moved = readable("".join(pieces), offsets)
    assert [text[start:end] for start, end in pairwise(moved)] == [PIECES[piece] for piece in pieces]
