from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptaste.evaluation.gold import read_gold
from promptaste.graph.annotation import annotate_graphs, to_graph
from promptaste.graph.decoding import Batch
from promptaste.graph.policy import find
from promptaste.matching import match
from promptaste.schemas.graph import ANCHORS, Label
from promptaste.schemas.model import Policy
from promptaste.schemas.triplets import POLARITIES, Example, Finding, Span
from promptaste.text.words import span_of, split_words


def decoded(graph):
    size = ANCHORS + len(graph.words)
    probabilities = np.zeros((len(Label), size, size))
    for edge in graph.edges:
        probabilities[edge.label, edge.head, edge.dependent] = 1
    batch = Batch.of_sentences([graph.example.text], [split_words(graph.example.text)])
    return Example.of(graph.example.text, *find(batch, [probabilities], Policy(threshold=0.5)))


@given(st.lists(st.integers(1, 4), min_size=2, max_size=8), st.randoms(use_true_random=False))
def test_disjoint_spans_survive_the_round_trip(lengths, rng):
    text = " ".join(f"w{i}" for i in range(sum(lengths)))
    words = split_words(text)
    spans = [span_of(text, words, end - length, end - 1) for length, end in zip(lengths, np.cumsum(lengths))]
    rng.shuffle(spans)
    aspects, opinions = spans[::2], {span: rng.choice(POLARITIES) for span in spans[1::2]}
    triplets = {
        Finding(aspect=a, opinion=o, polarity=p) for a in aspects for o, p in opinions.items() if rng.random() < 0.6
    }
    remarks = {Finding(opinion=o, polarity=p) for o, p in opinions.items() if o not in {t.opinion for t in triplets}}
    example = Example(text=text, triplets=triplets, remarks=remarks)
    found = decoded(to_graph(example, words, [rng.randrange(3) for _ in words], Counter()))
    assert (set(found.triplets), set(found.remarks)) == (triplets, remarks)


def test_edges_join_the_syntactic_heads():
    text = "The battery life is not good."
    triplet = Finding(aspect=Span.of(text, 4, 16), opinion=Span.of(text, 20, 28), polarity="NEG")
    (graph,) = annotate_graphs([Example(text=text, triplets=[triplet])], "en_core_web_sm", Counter())
    nodes = [*POLARITIES, *graph.words]
    assert {(nodes[e.head], nodes[e.dependent], e.label.name) for e in graph.edges} == {
        ("NEG", "not", "POLARITY"),  # "not" and "good" are equally deep, so the left one is the head.
        ("not", "life", "VIEW_ON"),
        ("not", "good", "RIGHT"),
        ("life", "battery", "LEFT"),
    }


def test_without_a_parse_edges_join_the_last_noun_and_the_telling_word():
    text = "The cup of tea is not good."
    triplet = Finding(aspect=Span.of(text, 4, 14), opinion=Span.of(text, 18, 26), polarity="NEG")
    (graph,) = annotate_graphs([Example(text=text, triplets=[triplet])], None, Counter())
    nodes = [*POLARITIES, *graph.words]
    assert {(nodes[e.head], nodes[e.dependent]) for e in graph.edges} == {
        ("NEG", "good"),
        ("good", "tea"),
        ("good", "not"),
        ("tea", "cup"),
    }


@pytest.mark.parametrize("pipeline", [pytest.param("en_core_web_sm", marks=pytest.mark.slow), ""])
def test_the_encoding_keeps_the_gold_training_triplets(shared_data, pipeline):
    gold = [example for path in sorted(shared_data.glob("aste-v2/*/train_triplets.txt")) for example in read_gold(path)]
    score = match(gold, [decoded(graph).triplets for graph in annotate_graphs(gold, pipeline, Counter())])
    assert score.gold > 6000
    assert score.recall >= 98.5
