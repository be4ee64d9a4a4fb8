from collections import Counter

import pytest
from labelled import labels, triplet

from promptaste.labelling.annotator import Annotator
from promptaste.labelling.judge import Judge
from promptaste.labelling.relabelling import relabel
from promptaste.labelling.verification import verify_contexts, verify_opinions
from promptaste.schemas.lexicon import Opinion
from promptaste.schemas.triplets import Example


@pytest.fixture(scope="module")
def judge(masked_lm):
    return Judge(masked_lm, ["room", "staff", "food"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The soup was very delicious.", [("soup", "delicious", "POS")]),
        ("The bathroom wasn't clean.", [("bathroom", "wasn't clean", "NEG")]),
        ("The sheets and towels were filthy.", [("sheets", "filthy", "NEG"), ("towels", "filthy", "NEG")]),
        ("We loved the swimming pool.", [("swimming pool", "loved", "POS")]),
        ("The heater broke on Monday.", [("heater", "broke", "NEG")]),
        ("The check-in was a nightmare.", [("check-in", "nightmare", "NEG")]),
        ("We had the soup and it was great.", [("soup", "great", "POS")]),
        ("It is easy to use.", [("use", "easy", "POS")]),
        ("The price is high.", [("price", "high", "NEG")]),
        ("The quality is high.", [("quality", "high", "POS")]),
        ("The bed was too soft.", [("bed", "too soft", "NEG")]),
        ("They serve good French food.", [("French food", "good", "POS")]),
        ("The heater stopped working.", [("heater", "stopped working", "NEG")]),
        ("The zipper is poor quality.", [("zipper", "poor quality", "NEG")]),
        ("The bed was less comfortable.", [("bed", "less comfortable", "NEG")]),
        ("We got a nice bowl of soup.", [("bowl of soup", "nice", "POS")]),
        ("It did not work.", [("work", "not", "NEG")]),
        ("The app does not crash.", [("app", "not crash", "POS")]),
        ("It is great for the price.", [("price", "great", "POS")]),
        ("All of the seats were filthy.", [("seats", "filthy", "NEG")]),
        ("The lockers are in poor condition.", [("lockers", "poor", "NEG")]),
        ("The cleaners did a great job.", [("cleaners", "great", "POS")]),
        ("The best part is the garden.", [("garden", "best", "POS")]),
        ("The one thing I hated was the lift.", [("lift", "hated", "NEG")]),
        ("The heater has issues.", [("heater", "issues", "NEG")]),
        ("The garage was a bit of a mess.", [("garage", "mess", "NEG")]),
        ("The passengers were upset.", []),
        ("The hotel is noisy.", [("hotel", "noisy", "NEG")]),
        ("This is a great hotel.", []),
        ("We had a great time.", []),
        ("We took the first train.", []),
    ],
)
def test_annotator(judge, text, expected):
    (example,) = Annotator(judge, ["hotel"], "en_core_web_sm").annotate([Example(text=text)])
    assert labels(example) == expected


def test_opinions_of_the_wrong_polarity_or_none_are_dropped(judge):
    drops, words = Counter(), ["delicious", "expensive", "italian", "great"]
    opinions = [Opinion(text=word, aspect="food", polarity="POS", slot="predicate", score=0) for word in words]
    assert [opinion.text for opinion in verify_opinions(judge, opinions, drops)] == ["delicious", "great"]
    assert drops == {"other polarity": 1, "no opinion": 1}


def test_contexts_that_change_the_labels_are_dropped():
    texts = [
        f"{context} cables were safe." for context in ("Today the", "None of the", "The power", "I hate it but the")
    ]
    examples, drops = [Example(text=t, triplets=[triplet(t, "cables", "safe", "POS")]) for t in texts], Counter()
    assert verify_contexts(examples, "en_core_web_sm", drops) == examples[:1]
    assert list(drops.values()) == [1, 1, 1]


def test_relabelling_keeps_agreement_adds_certainty_and_masks_doubt():
    text = "nice bed, odd lamp, worn rug, dim hall"
    bed, lamp = triplet(text, "bed", "nice", "POS"), triplet(text, "lamp", "odd", "NEG")
    predicted = [
        triplet(text, "bed", "nice", "POS", 0.2),
        triplet(text, "rug", "worn", "NEG", 0.9),
        triplet(text, "hall", "dim", "NEG", 0.6),
    ]
    example = relabel(Example(text=text, triplets=[bed, lamp]), predicted, Counter())
    assert labels(example) == [("bed", "nice", "POS"), ("rug", "worn", "NEG")]
    assert [span.text for span in example.unsure] == ["odd", "dim"]
