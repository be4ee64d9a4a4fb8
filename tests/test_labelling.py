"""A network as labeller, teacher and checker. The stand-in gives "great" about 0.9, "cold" 0.8 and "busy" 0.3."""

from collections import Counter

import pytest
from labelled import labels, remark, remarks, triplet

from promptaste.labelling.by_network import label, least_sure, teach
from promptaste.labelling.supplied import labelled_sentences
from promptaste.labelling.verification import verify_contexts, verify_opinions
from promptaste.schemas.graph import ANCHORS, Label
from promptaste.schemas.lexicon import Opinion
from promptaste.schemas.triplets import POLARITIES, Example


def example(text, *triplets):
    return Example(text=text, triplets=[triplet(text, *parts) for parts in triplets])


def test_what_is_sure_is_a_label_and_what_is_possible_is_unsure(extractor):
    texts = ["The room was great and the bar was busy.", "It broke.", "We left."]
    mixed, unnamed, plain = label(extractor.runtime, [Example(text=text, stage="drafting") for text in texts])
    assert mixed.triplets == (triplet(texts[0], "room", "great", "POS"),)
    assert ([span.text for span in mixed.unsure], mixed.remarks) == (["busy"], ())
    assert (labels(unnamed), remarks(unnamed)) == ([], [("broke", "NEG")])
    assert plain == Example(text="We left.", stage="drafting")


def test_a_student_is_given_the_teacher_s_chances(extractor):
    (graph,) = teach(extractor.runtime, [Example(text="busy bar")])
    assert {(edge.head, edge.dependent, edge.label): edge.chance for edge in graph.edges} == {
        (POLARITIES.index("NEG"), ANCHORS, Label.POLARITY): pytest.approx(0.3),
        (ANCHORS, ANCHORS + 1, Label.VIEW_ON): pytest.approx(0.297),
    }


def test_the_teacher_reads_what_the_student_is_least_sure_of(extractor):
    texts = ["We left.", "The bar was busy.", "The room was great.", "We came."]
    sentences = [Example(text=text) for text in texts]
    assert least_sure(extractor.runtime, sentences, 2) == [sentences[2], sentences[1]]
    assert least_sure(extractor.runtime, sentences, 9) == sentences


def test_prompted_opinions_need_a_second_reading(extractor):
    opinions = [
        Opinion(text=word, aspect="soup", polarity="NEG", slot="predicate", score=0)
        for word in ("cold", "fresh", "liquid")
    ]
    drops = Counter()
    assert verify_opinions(extractor.runtime, opinions, drops) == opinions[:1]
    assert drops == {"other polarity": 1, "no opinion": 1}
    assert verify_opinions(extractor.runtime, opinions[1:], Counter()) == opinions[1:], "a slot is left with no word"


def test_a_context_that_changes_the_labels_is_dropped(extractor):
    prefixes = "On Monday the", "It is not as if the", "The restaurant", "The view was great and the"
    examples = [example(f"{prefix} soup was cold.", ("soup", "cold", "NEG")) for prefix in prefixes]
    drops = Counter()
    assert verify_contexts(extractor.runtime, examples, drops) == examples[:1]
    assert set(drops) == {
        "negated by its context",
        "aspect extended by its context",
        "unlabelled opinion in its context",
    }


def test_a_user_s_labels_are_cut_into_sentences():
    text = "We had soup. Cold! The bed was soft. It broke."
    given = example(text, ("soup", "Cold", "NEG"), ("bed", "soft", "POS"))
    drops = Counter()
    sentences = list(labelled_sentences([given.model_copy(update={"remarks": [remark(text, "broke", "NEG")]})], drops))
    assert [labels(s) + remarks(s) for s in sentences] == [[], [], [("bed", "soft", "POS")], [("broke", "NEG")]]
    assert drops.total() == 1
