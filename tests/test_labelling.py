"""A network as labeller, checker and teacher. The stand-in plays the network."""

from collections import Counter

import numpy as np
from labelled import labels, remarks, triplet

from promptaste.labelling.by_network import FAINTEST_EDGE, label, teach
from promptaste.labelling.verification import verify_contexts, verify_opinions
from promptaste.schemas.lexicon import Opinion
from promptaste.schemas.triplets import Example


def test_what_is_sure_is_labelled_and_what_is_possible_is_unsure(extractor):
    texts = ["The room was dirty and the pool was busy.", "It broke in a week.", "We left on Monday."]
    named, unnamed, plain = label(extractor.runtime, [Example(text=text, stage="reviews") for text in texts])
    assert (labels(named), [span.text for span in named.unsure]) == ([("room", "dirty", "NEG")], ["busy"])
    assert (labels(unnamed), remarks(unnamed), unnamed.stage) == ([], [("broke", "NEG")], "reviews")
    assert not plain.spans


def test_a_teacher_s_graph_holds_its_chances(extractor):
    (graph,) = teach(extractor.runtime, [Example(text="The room was dirty and the pool was busy.")])
    (chances,) = extractor.runtime.predict([graph.words])
    taught = np.zeros_like(chances)
    for edge in graph.edges:
        taught[edge.label, edge.head, edge.dependent] = edge.chance
    np.testing.assert_allclose(taught, chances, atol=FAINTEST_EDGE)
    assert min(edge.chance for edge in graph.edges) < 0.4
    assert labels(graph.example) == [("room", "dirty", "NEG")]


def test_opinions_of_the_wrong_polarity_or_none_are_dropped(extractor):
    drops, words = Counter(), ["delicious", "expensive", "crashed", "italian", "great"]
    opinions = [Opinion(text=word, aspect="food", polarity="POS", slot="predicate", score=0) for word in words]
    assert [opinion.text for opinion in verify_opinions(extractor.runtime, opinions, drops)] == ["delicious", "great"]
    assert drops == {"other polarity": 2, "no opinion": 1}


def test_contexts_that_change_the_labels_are_dropped(extractor):
    texts = [f"{context} bar was clean." for context in ("Today the", "None of the", "The pool", "It broke but the")]
    examples, drops = [Example(text=t, triplets=[triplet(t, "bar", "clean", "POS")]) for t in texts], Counter()
    assert verify_contexts(extractor.runtime, examples, drops) == examples[:1]
    assert list(drops.values()) == [1, 1, 1]
