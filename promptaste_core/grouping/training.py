"""Teaching a sentence encoder to put the same issue together, whatever its wording or tone."""

import random
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from promptaste import progress
from promptaste.batches import of_size
from promptaste.grouping.embedding import MAX_TOKENS
from promptaste.grouping.theme_examples import TITLES, theme_examples
from promptaste.lm import devices
from promptaste.writing.phrases import KINDS, Phrase

RATE, HEADS_RATE, WARM_UP = 2e-4, 1e-2, 0.08
TEMPERATURE = 0.1
HEADS_WEIGHT, HEADS_GAIN = 0.5, 8.0
"""Heads for kinds, wishes and themes are trained alongside, so that those can be read off the vectors afterwards."""
THEMED_A_BATCH = 10
TEXTS_A_PASS = 48
KEPT_CHANGE = 0.6
"""The weights end between their trained and pretrained values, which suits real reviews better than either."""


def train_phrases(encoder: Any, tokenizer: Any, domains: Sequence[Sequence[Phrase]]) -> None:
    """One pass over the phrases. The embeddings and the lower half of the layers stay as they are."""
    rng, examples = random.Random(0), theme_examples()
    torch.manual_seed(0)
    encoder.requires_grad_(False)
    layers = next(module for module in encoder.modules() if isinstance(module, torch.nn.ModuleList))
    weights = list(layers[len(layers) // 2 :].requires_grad_(True).parameters())
    pretrained = [weight.detach().clone() for weight in weights]
    heads = torch.nn.Linear(encoder.config.hidden_size, len(KINDS) + 1 + len(TITLES), device=encoder.device)
    optimiser = torch.optim.AdamW(weights, RATE)
    optimiser.add_param_group({"params": heads.parameters(), "lr": HEADS_RATE})
    batches = [batch for phrases in domains for batch in _halves(phrases, rng)]
    steps = len(batches)
    rates = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / (WARM_UP * steps), 1 - n / steps))
    for batch in progress.track(rng.sample(batches, steps), "Training the phrase encoder"):
        themed = rng.sample(examples, THEMED_A_BATCH)
        vectors = _vectors(encoder, tokenizer, [phrase.text for phrase in batch] + [text for text, _ in themed])
        loss = contrastive_loss(vectors[: len(batch)], _issues(batch, encoder.device))
        loss += HEADS_WEIGHT * _heads_loss(heads(HEADS_GAIN * vectors), batch, [theme for _, theme in themed])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        rates.step()
    for weight, before in zip(weights, pretrained):
        weight.data.lerp_(before, 1 - KEPT_CHANGE)


def _halves(phrases: Sequence[Phrase], rng: random.Random) -> list[list[Phrase]]:
    """A batch holds one domain, whose other issues are the hardest to tell apart, and half of each line."""
    lines = [list(line) for _, line in groupby(phrases, lambda phrase: phrase.line)]
    shuffled = [phrase for line in lines for phrase in rng.sample(line, len(line))]
    return [shuffled[::2], shuffled[1::2]]


def _issues(batch: Sequence[Phrase], device: torch.device) -> torch.Tensor:
    own = [-1 - place if phrase.kind == "plain" else phrase.line for place, phrase in enumerate(batch)]
    return devices.put(np.array(own), device)


def _vectors(encoder: Any, tokenizer: Any, texts: Sequence[str]) -> torch.Tensor:
    """Unit vectors `[texts, size]`. Texts of like length share a pass, so that little of it is padding."""
    order, means = sorted(range(len(texts)), key=lambda i: len(texts[i])), []
    for chosen in of_size(order, TEXTS_A_PASS):
        options = {"padding": True, "truncation": True, "max_length": MAX_TOKENS, "return_tensors": "pt"}
        inputs = tokenizer([texts[i] for i in chosen], **options).to(encoder.device)
        with devices.mixed_precision(encoder.device):
            states = encoder(input_ids=inputs.input_ids, attention_mask=inputs.attention_mask).last_hidden_state
        means.append((states.float() * inputs.attention_mask[..., None]).sum(1))
    return functional.normalize(torch.cat(means))[devices.put(np.argsort(order), encoder.device)]


def contrastive_loss(vectors: torch.Tensor, issues: torch.Tensor) -> torch.Tensor:
    """Supervised contrastive loss of unit `vectors` `[n, size]`: each should pick out the others of its issue."""
    itself = torch.eye(len(vectors), dtype=torch.bool, device=vectors.device)
    same = (issues[:, None] == issues) & ~itself
    chances = (vectors @ vectors.T / TEMPERATURE).masked_fill(itself, -1e4).log_softmax(1)
    return -((chances * same).sum(1) / same.sum(1).clamp(min=1)).sum() / same.any(1).sum()


def _heads_loss(logits: torch.Tensor, batch: Sequence[Phrase], themes: Sequence[str]) -> torch.Tensor:
    kinds, wishes, themed = logits.split([len(KINDS), 1, len(TITLES)], 1)
    size, new = len(batch), logits.new_tensor
    return (
        functional.cross_entropy(kinds[:size], new([KINDS.index(phrase.kind) for phrase in batch]).long())
        + functional.binary_cross_entropy_with_logits(wishes[:size, 0], new([phrase.is_wish for phrase in batch]))
        + functional.cross_entropy(themed[size:], new(list(map(list(TITLES).index, themes))).long()) / 2
    )
