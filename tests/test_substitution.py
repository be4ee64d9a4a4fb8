import re
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from labelled import WORDS, filler, labels, triplet

from promptaste.grammar.substitution import substitute
from promptaste.schemas.triplets import OPPOSITE, Example, Span
from promptaste.text.editing import replace_spans
from promptaste.text.english import opinion_words

POLARITY = opinion_words("adjective") | {word: polarity for polarity, word in WORDS.items()}


def example(text, *triplets, unsure=()):
    spans = [triplet(text, word, word, "POS").opinion for word in unsure]
    return Example(text=text, triplets=[triplet(text, *parts) for parts in triplets], unsure=spans)


def variants(original, count=60, seed=0):
    made = list(substitute(filler(seed=seed), [original] * count, Counter()))
    assert made == [Example.model_validate(variant.model_dump()) for variant in made]
    return made


@given(st.integers(0, 2**32))
def test_labels_follow_the_new_words(seed):
    original = example(
        "A lovely bed, but the lamp wasn't bright.", ("bed", "lovely", "POS"), ("lamp", "wasn't bright", "NEG")
    )
    for variant in variants(original, 5, seed):
        (_, word, first), (_, negated, second) = labels(variant)
        assert first == POLARITY[word] == POLARITY[negated.removeprefix("wasn't ")] == OPPOSITE[second]
        assert re.match(r"An [aeiou]|A [^aeiou]", variant.text)
        assert variant.stage == "substitution"


def test_praise_becomes_complaints_about_other_aspects():
    made = [labels(variant)[0] for variant in variants(example("The bed was lovely.", ("bed", "lovely", "POS")))]
    assert {polarity for _, _, polarity in made} == {"POS", "NEG"}
    assert {"bed", "lid", "hinges"} < {aspect for aspect, _, _ in made}


def test_an_opinion_that_depends_on_its_aspect_keeps_it_and_nothing_turns_round():
    text = "The price is high and the bed is too firm, so the stay was bad."
    kept = [("price", "high", "NEG"), ("bed", "too firm", "NEG")]
    made = variants(example(text, *kept, ("stay", "bad", "NEG")))
    assert len(made) > 50
    assert all(labels(variant)[:2] == kept and labels(variant)[2][2] == "NEG" for variant in made)


def test_doubt_moves_with_the_text_and_keeps_the_polarity():
    made = variants(example("The bed was lovely and quaint.", ("bed", "lovely", "POS"), unsure=["quaint"]))
    assert {(variant.unsure[0].text, variant.triplets[0].polarity) for variant in made} == {("quaint", "POS")}


def test_a_sentence_with_nothing_to_change_gives_no_variant():
    drops, originals = Counter(), [Example(text="We left."), example("The price is high.", ("price", "high", "NEG"))]
    assert not list(substitute(filler(), originals, drops))
    assert drops == {"nothing changed": 1}


def test_a_capital_that_changes_the_length_moves_the_labels():
    original = example("Bed: fine", ("Bed", "fine", "POS"))
    assert labels(replace_spans(original, {Span.of(original.text, 0, 3): "ßed"})) == [("SSed", "fine", "POS")]
