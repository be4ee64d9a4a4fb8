"""Models of the real sizes with random weights, and a tokenizer for them, made without the network."""

import json
from functools import cache
from itertools import product
from string import ascii_lowercase

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer, Tokenizer, processors

from promptaste.writing.written import written_examples

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
# The kind of model, its vocabulary, layers, width, attention heads and feed-forward width.
SIZES = {
    "FacebookAI/roberta-large": ("roberta", 50265, 24, 1024, 16, 4096),
    "FacebookAI/roberta-base": ("roberta", 50265, 12, 768, 12, 3072),
    "distilbert/distilroberta-base": ("roberta", 50265, 6, 768, 12, 3072),
    "google-bert/bert-large-uncased": ("bert", 30522, 24, 1024, 16, 4096),
    "sentence-transformers/all-MiniLM-L6-v2": ("bert", 30522, 6, 384, 12, 1536),
    "intfloat/e5-small-v2": ("bert", 30522, 12, 384, 12, 1536),
    "HuggingFaceTB/SmolLM2-135M-Instruct": ("llama", 49152, 30, 576, 9, 1536),
}
FIELDS = ("vocab_size", "num_hidden_layers", "hidden_size", "num_attention_heads", "intermediate_size")
TINY = (1, 48, 3, 48)


@cache
def _learned():
    learned = ByteLevelBPETokenizer()
    texts = (example.text for example in written_examples())
    learned.train_from_iterator(texts, vocab_size=20_000, show_progress=False, special_tokens=SPECIAL)
    return learned.to_str()


def tokenizer_of(size):
    """Learned from the written corpus, and filled up with made-up words."""
    described = json.loads(_learned())
    vocabulary = described["model"]["vocab"]
    made_up = ("\u0120" + "".join(letters) for letters in product(ascii_lowercase, repeat=4))
    while len(vocabulary) < size:
        vocabulary.setdefault(next(made_up), len(vocabulary))
    backend = Tokenizer.from_str(json.dumps(described))
    backend.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    names = ("bos_token", "pad_token", "eos_token", "unk_token", "mask_token")
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **dict(zip(names, SPECIAL)))


@cache
def random_model(name, scratch, tiny=False):
    """The folder of a model like `name`. A tiny one has a single narrow layer, but the whole vocabulary."""
    kind, vocabulary, *sizes = SIZES[name]
    values = dict(zip(FIELDS, [vocabulary, *(TINY if tiny else sizes)]))
    if kind == "llama":
        values |= {"num_key_value_heads": 3, "tie_word_embeddings": True}
    maker = transformers.AutoModelForCausalLM if kind == "llama" else transformers.AutoModelForMaskedLM
    folder = scratch / name.replace("/", "-")
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    maker.from_config(transformers.AutoConfig.for_model(kind, **values)).save_pretrained(folder)
    tokenizer_of(vocabulary).save_pretrained(folder)
    return str(folder)
