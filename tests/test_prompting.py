import math
from collections import Counter
from itertools import product

import pytest
import torch
from labelled import triplet
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

from promptaste.grammar.lexicon import aspect_texts, whole_names
from promptaste.lm.beam import SpanScorer, contrast
from promptaste.lm.masked import MaskedLM
from promptaste.prompting.aspects import domain_prompt, prompt_aspects
from promptaste.prompting.context import kernel_merging, prefix_filling
from promptaste.prompting.filters import SpanFilter
from promptaste.prompting.opinions import prompt_opinions
from promptaste.recipes import BUILT_IN, load_recipe, vary
from promptaste.reproduction.experiments import ABLATIONS, NO_CONTRAST, NO_PREFIX, POSTFIX
from promptaste.schemas.triplets import Example, Finding, Span
from promptaste.text.english import opinion_words

pytestmark = pytest.mark.usefixtures("float32")
CPU = torch.device("cpu")
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b", "c", "##d"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    BertForMaskedLM(BertConfig(vocab_size=len(WORDS), initializer_range=0.5, **sizes)).save_pretrained(folder)
    BertTokenizer(vocab={word: i for i, word in enumerate(WORDS)}).save_pretrained(folder)
    return MaskedLM(str(folder), CPU)


@pytest.fixture(scope="module", params=["BPE", pytest.param("WordPiece", marks=pytest.mark.slow)])
def real(request, masked_lm):
    return masked_lm if request.param == "BPE" else MaskedLM("distilbert/distilbert-base-uncased", CPU)


@torch.no_grad()
def plain_log_prob(lm, prompt, span, temperature=1.0):
    ids, total = list(prompt), 0.0
    for at, token in enumerate(span, start=prompt.index(lm.mask)):
        total += (lm.model(torch.tensor([ids])).logits[0, at] / temperature).log_softmax(-1)[token].item()
        ids[at] = token
    return total


@pytest.mark.parametrize("temperature", [1.0, 2.5])
def test_a_wide_beam_equals_exhaustive_search(tiny, temperature):
    prompt = tiny.prompt("a b", 3, "c")
    tokens = [token for token in range(len(WORDS)) if token != tiny.mask]
    exact = {span: plain_log_prob(tiny, prompt, span, temperature) for span in product(tokens, repeat=3)}
    scorer = SpanScorer(tiny, temperature)
    (beam,) = scorer.search([prompt], width=64)
    assert list(beam)[:20] == sorted(exact, key=exact.get, reverse=True)[:20]
    assert list(beam.values()) == pytest.approx([exact[span] for span in beam], abs=1e-4)
    assert scorer.rescore([(prompt, list(exact))])[0].tolist() == pytest.approx(list(exact.values()), abs=1e-4)


def test_each_distinct_prompt_is_scored_once(tiny):
    shapes = []
    prompts = [tiny.prompt("a", 1, "b"), tiny.prompt("a c", 1, "b"), tiny.prompt("a", 1, "b")]
    with tiny.model.base_model.register_forward_hook(lambda _m, _i, output: shapes.append(output[0].shape)):
        scorer = SpanScorer(tiny)
        scorer.rescore([(prompts[0], list(scorer.search(prompts, 3)[1]))])
    assert sum(rows for rows, tokens, _ in shapes if tokens > 1) == 2  # A lone token only carries states to the head.


def test_rows_that_do_not_fit_the_head_are_halved(tiny):
    def hold_two(_module, inputs):
        if inputs[0].shape[1] > 2:
            raise torch.OutOfMemoryError

    prompts = [tiny.prompt(" ".join(words), 1, "c") for words in product("abc", repeat=2)]
    whole = tiny.probe(prompts, range(len(WORDS)))
    with tiny.model.get_output_embeddings().register_forward_pre_hook(hold_two):
        torch.testing.assert_close(tiny.probe(prompts, range(len(WORDS))), whole)


def test_contrast_against_a_worked_example():
    own, opposite, other = (torch.tensor(p).log() for p in ([0.6, 0.4], [0.64, 0.04], [0.25, 0.04]))
    # 0.6 / sqrt(0.64) = 0.75 and 0.4 / sqrt(0.04) = 2.
    assert contrast(own, [opposite], 0.5).softmax(0).tolist() == pytest.approx([0.75 / 2.75, 2 / 2.75])
    # Neutral: 0.6 / (0.8 * 0.5) = 1.5 and 0.4 / (0.2 * 0.2) = 10.
    assert contrast(own, [opposite, other], 1.0).softmax(0).tolist() == pytest.approx([1.5 / 11.5, 10 / 11.5])


def test_the_head_at_the_mask_equals_the_whole_model(real):
    prompt, token = real.prompt("The room was", 2, "."), real.encode(" clean")[0]
    assert real.probe([prompt], [token]).item() == pytest.approx(plain_log_prob(real, prompt, [token]), abs=1e-3)


def test_filters_count_their_drops(real):
    drops = Counter()
    keep = SpanFilter(real, drops)
    fragment = real.pieces.index("ing")
    spans = [real.encode(text) for text in (" pool", " Pool", " they", " 42", " front desk", " tv", " ac")] + [
        [fragment]
    ]
    assert [keep.text_of(span) for span in spans] == ["pool", None, None, None, "front desk", "tv", "ac", None]
    assert drops == {"duplicate": 1, "pronoun": 1, "not a word": 1, "sub-word fragment": 1}


def test_a_domain_s_aspects(real):
    recipe = vary(load_recipe("smoke"), aspects={"max_tokens": 2, "beam": 24, "seeds": ["ice bucket"]})
    aspects = prompt_aspects(real, "restaurant", recipe.prompting, recipe.aspects, Counter())
    assert {"food", "ice bucket"} <= set(aspect_texts(aspects))
    assert "restaurant" in set(whole_names(aspects)) - set(aspect_texts(aspects))
    assert math.isclose(sum(aspect.probability for aspect in aspects), 3)


def test_an_opinion_scores_by_its_own_prompt_against_the_opposite_one(real):
    template = "The {aspect} is {hint}, it is very {mask}."
    recipe = load_recipe("smoke")
    settings = recipe.opinions.model_copy(update={"prompts": {"predicate": template}, "contrast": 0.6})
    opinions = prompt_opinions(real, "restaurant", ["food"], recipe.prompting, settings, Counter())

    def log_prob(word, polarity):
        hint = recipe.prompting.hints[polarity]
        prompt = domain_prompt(
            real, recipe.prompting.domain_prefix, "restaurant", template, 1, aspect="food", hint=hint
        )
        return plain_log_prob(real, prompt, real.encode(f" {word}"))

    known = opinion_words("adjective")
    for polarity, opposite in (("POS", "NEG"), ("NEG", "POS")):
        best = sorted((o for o in opinions if o.polarity == polarity), key=lambda o: -o.score)[:4]
        expected = [log_prob(o.text, polarity) - 0.6 * log_prob(o.text, opposite) for o in best]
        assert [o.score for o in best] == pytest.approx(expected, abs=1e-3)
        assert {known[o.text] for o in best if o.text in known} == {polarity}


def test_context_keeps_the_labels_and_follows_the_seed(real):
    text = "the soup was cold"
    kernel = Example(
        text=text, triplets=[Finding(aspect=Span.of(text, 4, 8), opinion=Span.of(text, 13, 17), polarity="NEG")]
    )
    settings = load_recipe("smoke").context.model_copy(update={"max_masks": 3})
    prefixed, merged = (fill(real, [kernel] * 6, settings, 1) for fill in (prefix_filling, kernel_merging))
    assert all(e.text.endswith(f" {text}.") and e.triplets[0].aspect.text == "soup" for e in prefixed)
    assert [[t.opinion.text for t in e.triplets] for e in merged] == [["cold", "cold"]] * 3
    assert not any(e.text[e.triplets[0].opinion.end].isalnum() for e in merged)
    assert (
        prefixed == prefix_filling(real, [kernel] * 6, settings, 1) != prefix_filling(real, [kernel] * 6, settings, 2)
    )
    postfixed = prefix_filling(real, [kernel] * 6, settings.model_copy(update={"postfix": True}), 1)
    assert not any(e.text.endswith("cold.") for e in postfixed)


@pytest.mark.parametrize("name", [n if n == "paper-cpu" else pytest.param(n, marks=pytest.mark.slow) for n in BUILT_IN])
def test_each_ablation_changes_what_its_stage_makes(masked_lm, name):
    """On one small model, and at a small size."""
    text = "the soup was cold"
    kernel = Example(text=text, triplets=[triplet(text, "soup", "cold", "NEG")])
    small = {"beam": 4, "max_tokens": 1}
    plain = vary(load_recipe(name), aspects=small, opinions=small, context={"max_masks": 1})

    def aspects(recipe):
        return prompt_aspects(masked_lm, "restaurant", recipe.prompting, recipe.aspects, Counter())

    def opinions(recipe):
        return prompt_opinions(masked_lm, "restaurant", ["food"], recipe.prompting, recipe.opinions, Counter())

    def contexts(recipe):
        return prefix_filling(masked_lm, [kernel] * 3, recipe.context, 0)

    for ablation, made in {NO_PREFIX: aspects, NO_CONTRAST: opinions, POSTFIX: contexts}.items():
        assert made(plain) != made(vary(plain, **ABLATIONS[ablation])), ablation
