from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import DEFAULT, WORDS, filler, labels

from promptaste.grammar.filling import fill_sentences
from promptaste.grammar.sets import with_sets
from promptaste.recipes import load_recipe
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import OPPOSITE, Example
from promptaste.text.english import is_negator, opinion_words
from promptaste.text.words import split_words


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("the <{aspect}> [{is/are} n't {~predicate}].", "the lids aren't shiny.", [("lids", "aren't shiny", "NEG")]),
        ("a [{attribute}] <lid> and <box>", "an icky lid and box", [("lid", "icky", "NEG"), ("box", "icky", "NEG")]),
        ("[bad] <lid>, /~ [{attribute}] <box>", "bad lid, shiny box", [("lid", "bad", "NEG"), ("box", "shiny", "POS")]),
        ("<lid> [bad] but /= [fun]", "lid bad but fun", [("lid", "bad", "NEG"), ("lid", "fun", "POS")]),
    ],
)
def test_patterns(pattern, text, expected):
    example = filler(aspects=("lids",)).fill(pattern, "test", "NEG")
    assert (example.text, labels(example)) == (text, expected)


def test_a_negated_adjective_has_the_opposite_of_its_listed_polarity():
    known = opinion_words("adjective") | {word: polarity for polarity, word in WORDS.items()}
    checked = Counter()
    for example in filler().spans(6000, Counter()):
        for finding in example.findings:
            first, *rest = split_words(finding.opinion.text)
            negated = any(is_negator(word.form) for word in (first, *rest[:1]))
            if negated and rest and known.get(rest[-1].form, "NEU") != "NEU" and "idiom" not in example.kernels:
                assert finding.polarity == OPPOSITE[known[rest[-1].form]], example.text
                checked[finding.polarity] += 1
    assert min(checked["POS"], checked["NEG"]) > 20


def test_every_kernel_labels_something_in_each_of_its_polarities():
    kernel_filler = filler()
    for kernel in DEFAULT.kernels:
        for polarity in kernel.polarities * 20:
            example = kernel_filler.fill(kernel.pattern, "test", polarity)
            assert polarity in {t.polarity for t in example.triplets}, (kernel.name, example.text)


@given(st.integers(0, 2**32))
def test_sentences_are_valid_and_follow_the_seed(seed):
    settings = DEFAULT.model_copy(update={"sentences": 10, "opinion_free": 5, "restyle": 0.5})
    first, second = (list(fill_sentences(filler(seed=seed), settings, Counter())) for _ in range(2))
    assert first == second == [Example.model_validate(example.model_dump()) for example in first]
    assert [bool(example.findings) for example in first] == [True] * 10 + [False] * 5


def test_the_paper_s_recipes_have_its_six_kernels_and_temperatures():
    for name in ("paper", "paper-cpu"):
        assert [k.temperature for k in with_sets(load_recipe(name).kernels).kernels] == [3, 1.5, 1.5, 1.5, 3, 6]


def test_a_recipe_file_extends_the_default_and_adds_kernels(tmp_path):
    (tmp_path / "mine.toml").write_text('[[kernels.kernels]]\nname = "cheer"\npattern = "[hooray] for the <{aspect}>"')
    recipe = load_recipe(tmp_path / "mine.toml")
    assert (recipe.name, recipe.training) == ("mine", load_recipe("default").training)
    assert [k.name for k in with_sets(recipe.kernels).kernels] == [*(k.name for k in DEFAULT.kernels), "cheer"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[training]\nepoch = 2", r"unknown key, training.epoch. Did you mean epochs\?"),
        ("[training]\nepochs = 0", "training.epochs: Input should be greater than 0"),
        ("[training", "as TOML"),
        ('annotation.pipeline = "en_core_web_trf"', r"annotation, which is gone.*to \[labelling\]"),
        ("self_training.rounds = 1", "self_training, which is gone. Delete the table"),
        ('extends = "mine.toml"', "extends itself"),
        ('[aspects]\nprompts = ["no mask"]', "needs {mask} exactly once"),
        ('[[kernels.kernels]]\nname = "x"\npattern = "<{aspect}> [{nope}]"', "{nope}, which is no slot"),
        ('[[kernels.kernels]]\nname = "x"\npattern = "<{aspect}> [bad"', "lacks a closing"),
        ('[[kernels.kernels]]\nname = "x"\npattern = "{aspect} is bad"', "must mark an <aspect>"),
    ],
)
def test_a_wrong_recipe_gets_one_clear_message(tmp_path, content, message):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(PromptasteError, match=message):
        load_recipe(tmp_path / "mine.toml")
