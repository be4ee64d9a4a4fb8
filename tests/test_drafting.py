from collections import Counter

import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from promptaste.lm import hub
from promptaste.lm.causal import CausalLM
from promptaste.recipes import load_recipe
from promptaste.schemas.lexicon import Aspect
from promptaste.schemas.triplets import POLARITIES
from promptaste.writing.drafting import draft_reviews

pytestmark = pytest.mark.usefixtures("float32")
CPU = torch.device("cpu")
REAL = ["HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("causal"), hub.pretrained("AutoTokenizer", REAL[0])
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), initializer_range=0.5, **sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return CausalLM(str(folder), CPU)


@pytest.mark.parametrize("name", ["tiny", *(pytest.param(name, marks=pytest.mark.slow) for name in REAL)])
def test_cold_drafts_equal_the_library_s_greedy_generation(tiny, name):
    lm = tiny if name == "tiny" else CausalLM(name, CPU)
    prompt, openings = "Review of a hotel:", [" The room", " We liked the view of", " I"]
    for opening, draft in zip(openings, lm.continuations(prompt, openings, 6, 1e-4, 0)):
        ids = torch.tensor([lm.tokenizer.encode(prompt + opening)])
        greedy = lm.model.generate(ids, max_new_tokens=36, do_sample=False, pad_token_id=0)
        assert len(draft) > len(opening)
        assert lm.tokenizer.decode(greedy[0]).startswith(f"{prompt} {draft}")


def test_drafts_open_with_aspects_and_follow_the_seed(tiny):
    changes = {"drafts": 4, "tokens": 2, "prompts": ("Good {domain}:", "Bad {domain}:"), "openings": (" The {aspect}",)}
    settings = load_recipe("default").drafting.model_copy(update=changes)
    aspects = [Aspect(text="lid", polarity=polarity, probability=1) for polarity in POLARITIES]
    first, again, other = (list(draft_reviews(tiny, "box", aspects, settings, seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert Counter(draft.prompt for draft in first) == {"Good box:": 2, "Bad box:": 2}
    assert all(draft.text.startswith("The lid") for draft in first)
