"""The parts that find issues, against oracles."""

import json
import math
from collections import Counter

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from test_corpus import runs

from promptaste.grouping import heads, training
from promptaste.grouping.brands import common_names
from promptaste.grouping.clustering import find_groups
from promptaste.grouping.embedding import unit
from promptaste.grouping.usage import awkwardness
from promptaste.writing.phrases import KINDS, written_phrases


def test_the_contrastive_loss_is_that_of_its_formula():
    vectors, issues = unit(np.random.default_rng(0).normal(size=(7, 5))), [0, 0, 1, 1, 1, 2, -1]
    losses = []
    for i, issue in enumerate(issues):
        others = {j: math.exp(vectors[i] @ vectors[j] / training.TEMPERATURE) for j in range(7) if j != i}
        if same := [-math.log(weight / sum(others.values())) for j, weight in others.items() if issues[j] == issue]:
            losses.append(np.mean(same))
    ours = training.contrastive_loss(torch.tensor(vectors), torch.tensor(issues))
    assert ours.item() == pytest.approx(np.mean(losses))


def test_a_head_is_scikit_learn_s_logistic_regression():
    chance = np.random.default_rng(0)
    vectors, counts = chance.normal(size=(200, 4)).astype(np.float32), chance.integers(1, 4, 200)
    labels = np.array(["a", "b", "c"])[(vectors[:, :3] + chance.normal(size=(200, 3))).argmax(1)]
    oracle = LogisticRegression(alpha=heads.PENALTY, tol=1e-8).fit(vectors, labels, sample_weight=counts)
    head = heads.Head(heads.fit(vectors, labels.tolist(), counts))
    np.testing.assert_allclose(head(vectors)[:, np.argsort(head.labels)], oracle.predict_proba(vectors), atol=0.005)


def test_groups_of_any_size_are_found_without_being_counted_first():
    chance = np.random.default_rng(0)
    truth = np.arange(6).repeat([400, 150, 60, 30, 12, 8])
    points = unit(unit(chance.normal(size=(6, 64)))[truth] + chance.normal(0, 0.06, (len(truth), 64)))
    found = np.full(len(truth), -1)
    for number, group in enumerate(find_groups(points.astype(np.float32))):
        found[group] = number
    assert adjusted_rand_score(truth, found) == 1


def test_a_brand_is_a_common_capitalised_word_that_no_written_clause_has():
    texts = ["I gave up on Zorbly and its Screen", "why is zorbly so glorpish"] * 20 + ["unlike Quuxly"]
    assert common_names(texts) == ["zorbly"]


def test_a_broken_off_clause_is_more_awkward_than_a_whole_one():
    assert awkwardness("the battery is dead") < 0.2 and awkwardness("dead the battery the") > 0.8


def test_the_written_clauses_have_known_kinds():
    kinds = Counter(phrase.kind for domain in written_phrases() for phrase in domain)
    assert set(kinds) == set(KINDS) and kinds.total() > 25_000


def test_no_written_clause_shares_eight_words_with_a_labelled_review(shared_data):
    lines = [line for path in shared_data.glob("issues/*.jsonl") for line in path.read_text().splitlines()]
    gold = {run for line in lines for run in runs(json.loads(line)["text"])}
    assert len(lines) > 800
    assert [phrase.text for domain in written_phrases() for phrase in domain if runs(phrase.text) & gold] == []
