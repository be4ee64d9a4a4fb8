import math
import socket
from collections import Counter
from itertools import product

import httpx
import pytest
import torch
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

from promptaste.grammar.lexicon import aspect_texts, whole_names
from promptaste.lm.beam import SpanScorer, contrast
from promptaste.lm.causal import CausalLM
from promptaste.lm.masked import MaskedLM
from promptaste.prompting.aspects import prompt_aspects
from promptaste.prompting.context import kernel_merging, prefix_filling
from promptaste.prompting.filters import SpanFilter
from promptaste.prompting.opinions import prompt_opinions
from promptaste.recipes import load_recipe, vary
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import Example, Span, Triplet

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


@pytest.fixture(scope="module", params=["BPE", "WordPiece"])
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
    spans = [real.encode(text) for text in (" pool", " Pool", " they", " 42", " front desk")] + [[fragment]]
    assert [keep.text_of(span) for span in spans] == ["pool", None, None, None, "front desk", None]
    assert drops == {"duplicate": 1, "pronoun": 1, "not a word": 1, "sub-word fragment": 1}


def test_a_domain_s_aspects_and_contrasted_opinions(real):
    recipe = vary(load_recipe("smoke"), aspects={"max_tokens": 2, "beam": 24, "seeds": ["ice bucket"]})
    aspects = prompt_aspects(real, "restaurant", recipe.prompting, recipe.aspects, Counter())
    assert {"food", "ice bucket"} <= set(aspect_texts(aspects))
    assert "restaurant" in set(whole_names(aspects)) - set(aspect_texts(aspects))
    assert math.isclose(sum(aspect.probability for aspect in aspects), 3)
    opinions = prompt_opinions(real, "restaurant", ["food"], recipe.prompting, recipe.opinions, Counter())
    best = {p: max((o for o in opinions if o.polarity == p), key=lambda o: o.score).text for p in ("POS", "NEG")}
    assert best["POS"] != best["NEG"]


def test_context_keeps_the_labels_and_follows_the_seed(real):
    text = "the soup was cold"
    kernel = Example(
        text=text, triplets=[Triplet(aspect=Span.of(text, 4, 8), opinion=Span.of(text, 13, 17), polarity="NEG")]
    )
    settings = load_recipe("smoke").context
    prefixed, merged = (fill(real, [kernel] * 6, settings, 1) for fill in (prefix_filling, kernel_merging))
    assert all(e.text.endswith(f" {text}.") and e.triplets[0].aspect.text == "soup" for e in prefixed)
    assert [[t.opinion.text for t in e.triplets] for e in merged] == [["cold", "cold"]] * 3
    assert not any(e.text[e.triplets[0].opinion.end].isalnum() for e in merged)
    assert (
        prefixed == prefix_filling(real, [kernel] * 6, settings, 1) != prefix_filling(real, [kernel] * 6, settings, 2)
    )
    postfixed = prefix_filling(real, [kernel] * 6, settings.model_copy(update={"postfix": True}), 1)
    assert not any(e.text.endswith("cold.") for e in postfixed)


def test_an_encoder_without_a_trained_head_is_refused():
    with pytest.raises(PromptasteError, match="no weights"):
        MaskedLM("sentence-transformers/all-MiniLM-L6-v2", CPU)


@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"])
def test_cold_drafts_equal_the_library_s_greedy_generation(name):
    lm, prompt, openings = CausalLM(name, CPU), "Review of a hotel:", [" The room", " We liked the view of", " I"]
    for opening, draft in zip(openings, lm.continuations(prompt, openings, 6, 1e-4, 0)):
        ids = torch.tensor([lm.tokenizer.encode(prompt + opening)])
        greedy = lm.model.generate(ids, max_new_tokens=36, do_sample=False, pad_token_id=0)
        assert len(draft) > len(opening)
        assert lm.tokenizer.decode(greedy[0]).startswith(f"{prompt} {draft}")


def test_a_cached_model_loads_without_the_network(masked_lm, monkeypatch):
    attempts = []
    monkeypatch.setattr(httpx.Client, "send", lambda _client, request, **_: attempts.append(request.url))
    monkeypatch.setattr(socket.socket, "connect", lambda _socket, address: attempts.append(address))
    assert MaskedLM("distilbert/distilroberta-base", CPU).encode(" pool") == masked_lm.encode(" pool")
    assert not attempts
