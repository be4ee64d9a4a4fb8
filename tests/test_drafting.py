from collections import Counter
from functools import cache

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from promptaste.lm.causal import CausalLM
from promptaste.recipes import load_recipe
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.lexicon import Aspect
from promptaste.schemas.triplets import POLARITIES
from promptaste.writing.drafting import draft_reviews

pytestmark = pytest.mark.usefixtures("float32")
CPU = torch.device("cpu")
REAL = ["HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"]
WORDS = "<s> <unk> Review of a hotel : The room We liked the view I lid Good Bad box user assistant"
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
KINDS = {
    "llama": {},
    "mamba": {"state_size": 4},
    "lfm2": {"num_key_value_heads": 2, "layer_types": ["conv", "full_attention"], "block_multiple_of": 8},
}
"""Attention, a state space, and a hybrid."""


@pytest.fixture(scope="module")
def random_lm(tmp_path_factory):
    words = WORDS.split()
    words += [first + second for first in "bcdfghjk" for second in "aeiou"]
    vocabulary = {f"\u2581{word}" if word.isalpha() else word: i for i, word in enumerate(words)}
    backend = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()])
    backend.decoder = decoders.Metaspace()

    @cache
    def make(kind):
        folder = tmp_path_factory.mktemp(kind)
        torch.manual_seed(0)
        sizes = SIZES | KINDS.get(kind, {}) | {"vocab_size": len(words), "initializer_range": 0.5, "eos_token_id": None}
        AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **sizes)).save_pretrained(folder)
        PreTrainedTokenizerFast(tokenizer_object=backend).save_pretrained(folder)
        return CausalLM(str(folder), CPU)

    return make


@pytest.fixture
def tiny(random_lm):
    return random_lm("llama")


@pytest.mark.parametrize("name", [*KINDS, *(pytest.param(name, marks=pytest.mark.slow) for name in REAL)])
def test_cold_drafts_equal_the_library_s_greedy_generation(random_lm, name, monkeypatch):
    lm = random_lm(name) if name in KINDS else CausalLM(name, CPU)
    if name in KINDS:  # Rows must end at different steps, so that the cache is cut down.
        monkeypatch.setattr(lm, "_stops", lambda token, long_enough: long_enough and token % 3 == 0)
    prompt, openings = "Review of a hotel:", [" The room", " We liked the view of", " I"]
    for opening, draft in zip(openings, lm.continuations(lm.prompt(prompt, "", False), openings, 6, 1e-4, 0)):
        ids = torch.tensor([lm.tokenizer.encode(prompt + opening)])
        greedy = lm.model.generate(ids, max_new_tokens=36, do_sample=False, pad_token_id=0)
        assert len(draft) > len(opening)
        assert lm.tokenizer.decode(greedy[0]).startswith(f"{prompt} {draft}")


def test_a_batch_that_does_not_fit_is_halved_and_its_halves_differ(tiny):
    def hold_two(_module, inputs):
        if len(inputs[0]) > 2:
            raise torch.OutOfMemoryError

    with tiny.model.register_forward_pre_hook(hold_two):
        drafts = tiny.continuations([2], [" The", " We"] * 2, 4, 1.0, 0)
    assert [draft.split()[0] for draft in drafts] == ["The", "We"] * 2
    assert len(set(drafts)) == 4


def test_a_model_whose_state_cannot_be_shared_is_refused(random_lm):
    with pytest.raises(PromptasteError, match="cannot draft: it keeps no cache"):
        random_lm("openai-gpt").continuations([2], [" The"], 2, 1.0, 0)


def test_a_chat_template_is_used_on_request_where_there_is_one(tiny, monkeypatch):
    def prompt(chat):
        return tiny.tokenizer.decode(tiny.prompt("Review of a box", " Good", chat))

    assert prompt(True) == "Review of a box Good"
    template = "{% for m in messages %}{{ m.role }}: {{ m.content }} {% endfor %}assistant:"
    monkeypatch.setattr(tiny.tokenizer, "chat_template", template)
    assert (prompt(True), prompt(False)) == ("user: Review of a box assistant: Good", "Review of a box Good")


def test_drafts_open_with_aspects_and_follow_the_seed(tiny):
    changes = {"drafts": 4, "tokens": 2, "prompts": ("Good {domain}:", "Bad {domain}:"), "openings": (" The {aspect}",)}
    settings = load_recipe("default").drafting.model_copy(update=changes)
    aspects = [Aspect(text="lid", polarity=polarity, probability=1) for polarity in POLARITIES]
    first, again, other = (list(draft_reviews(tiny, "box", aspects, settings, seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert Counter(draft.prompt for draft in first) == {"Good box:": 2, "Bad box:": 2}
    assert all(draft.text.startswith("The lid") for draft in first)
