import json
import random
import shutil
from types import SimpleNamespace

import pytest
from conftest import GOLD, cli
from publishing import publish

import promptaste
from promptaste.evaluation import gate
from promptaste.evaluation.gate import Contender, check_sentences
from promptaste.evaluation.gold import score_model
from promptaste.schemas.scores import Evaluation, Score
from promptaste.schemas.triplets import Result
from promptaste.store.versions import Versions

ANSWERS = {example.text: example.triplets for example in check_sentences()}


def contender(skill, seed=0, recipe="default", gold=()):
    """A model that finds each triplet of the built-in sentences with the chance `skill`."""
    rng = random.Random(seed)
    found = {text: tuple(t for t in triplets if rng.random() < skill) for text, triplets in ANSWERS.items()}

    def extract(texts):
        return [Result(text=text, triplets=found[text]) for text in texts]

    return Contender(SimpleNamespace(extract=extract, info=SimpleNamespace(recipe=recipe)), gold)


def on_gold(correct, triplets):
    return [Evaluation(gold="gold", texts=1, scores={"triplet": Score.of(correct, triplets, correct, triplets)})]


def test_the_built_in_sentences_are_as_documented():
    assert len(ANSWERS) == 150
    assert [t.summary for t in ANSWERS["The renewal price is a rip-off."]] == ["renewal price, rip-off, NEG"]


def test_a_first_build_by_hand_becomes_current():
    assert gate.by_hand(contender(0), None).promoted


@pytest.mark.parametrize("seed", range(1, 11))
def test_an_equal_model_is_promoted_and_a_weak_one_is_not(seed):
    current = contender(0.85, seed=100 + seed)
    assert gate.by_hand(contender(0.85, seed, "mine"), current).promoted
    assert "built-in sentences" in gate.by_hand(contender(0.6, seed), current).failures[0]


def test_a_trial_model_displaces_another_kind_only_if_it_is_clearly_better():
    trial = contender(0.85, recipe="smoke")
    assert not gate.by_hand(trial, contender(0.85)).promoted
    assert gate.by_hand(trial, contender(0.5)).promoted
    assert gate.by_hand(trial, trial).promoted


def test_gold_allows_for_noise_and_enough_of_it_overrules_the_built_in_sentences():
    current = contender(0.9, gold=on_gold(600, 1000))
    assert gate.by_hand(contender(0.9, gold=on_gold(585, 1000)), current).promoted
    assert not gate.by_hand(contender(0.9, gold=on_gold(560, 1000)), current).promoted
    assert gate.by_hand(contender(0.6, gold=on_gold(700, 1000)), current).promoted
    assert not gate.by_hand(contender(0.6, gold=on_gold(4, 4)), contender(0.9, gold=on_gold(1, 4))).promoted


def test_a_scheduled_model_must_behave_and_lose_no_more_than_the_tolerance(model, extractor, tmp_path):
    (tmp_path / "gold.txt").write_text(GOLD)
    mute = promptaste.load(model, threshold=1)
    good, bad = ([score_model(each, tmp_path / "gold.txt", "gold")] for each in (extractor, mute))
    aspects = ["room", "staff", "food", "service", "pool"]
    assert gate.scheduled(Contender(extractor, good), None, aspects, 0).promoted
    assert not gate.scheduled(Contender(mute, good), None, aspects, 0).promoted
    worse, current = Contender(extractor, bad), Contender(extractor, good)
    assert gate.scheduled(worse, current, aspects, 0).reasons[0].startswith("Failed: F1 on gold is 0.0")
    assert gate.scheduled(worse, current, aspects, 100).promoted


def test_a_smoke_build_displaces_a_default_model_only_on_request(built, prefect, home, tmp_path):
    shutil.copytree(built / "home", home)
    description = shutil.copytree(built / "model", tmp_path / "default") / "promptaste.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | {"recipe": "default"}))
    assert publish(description.parent).number == 2

    assert "promptaste rollback hotel 1" in cli("build", "hotel", "--recipe", "smoke").stdout
    assert Versions("hotel").current() == 2
    cli("build", "hotel", "--recipe", "smoke", "--promote")
    assert Versions("hotel").current() == 1
