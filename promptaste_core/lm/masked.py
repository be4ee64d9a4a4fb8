"""Predictions at a mask, from any Hugging Face masked language model."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from promptaste.batches import of_equal_length
from promptaste.lm import devices, hub
from promptaste.schemas.errors import PromptasteError

Prompt = tuple[int, ...]
"""Token ids with at least one mask. Predictions are for the first."""

HEAD_ROWS = 64
"""The head is as large as several layers, so prompts of different lengths share a pass through it."""


class MaskedLM:
    def __init__(self, name: str, device: torch.device) -> None:
        self.device = device
        self.tokenizer = hub.pretrained("AutoTokenizer", name)
        self.model = hub.language_model("AutoModelForMaskedLM", name, device, torch.float32)
        self.mask: int = self.tokenizer.mask_token_id
        if self.mask is None:
            raise PromptasteError(f"The model {name!r} is no masked language model: it has no mask token.")
        self._start, _, self._end = self.tokenizer.encode(self.tokenizer.mask_token)

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def prompt(self, before: str, masks: int, after: str) -> Prompt:
        # The space before a word belongs to that word's token.
        return (self._start, *self.encode(before.rstrip()), *[self.mask] * masks, *self.encode(after), self._end)

    def fill(self, prompt: Prompt, tokens: Sequence[int]) -> Prompt:
        at = prompt.index(self.mask)
        return (*prompt[:at], *tokens, *prompt[at + len(tokens) :])

    @cached_property
    def pieces(self) -> list[str]:
        """Each token as it reads after another word: with a leading space if it starts a word."""
        word = self.encode("a")
        texts = self.tokenizer.batch_decode([[*word, i] for i in range(len(self.tokenizer))])
        special = set(self.tokenizer.all_special_ids)
        pieces = ["" if i in special else text[1:] for i, text in enumerate(texts)]
        return pieces + [""] * (self.model.config.vocab_size - len(pieces))

    @torch.inference_mode()
    def scan(self, prompts: Sequence[Prompt]) -> Iterator[tuple[Sequence[Prompt], torch.Tensor]]:
        """Each distinct prompt once, in batches, with log probabilities `[batch, vocabulary]`."""
        batch: list[Prompt] = []
        states: list[torch.Tensor] = []
        for same_length in self._unpadded(prompts):
            for read, at_masks in devices.within_memory(self._at_first_mask, same_length):
                batch += read
                states.append(at_masks)
                if len(batch) >= HEAD_ROWS:
                    yield from self._predictions(batch, torch.cat(states))
                    batch, states = [], []
        if batch:
            yield from self._predictions(batch, torch.cat(states))

    def _predictions(self, batch: list[Prompt], states: torch.Tensor) -> Iterator[tuple[list[Prompt], torch.Tensor]]:
        for rows, made in devices.within_memory(lambda r: self._head(states[r[0] : r[-1] + 1]), range(len(batch))):
            yield [batch[row] for row in rows], made

    def _unpadded(self, prompts: Sequence[Prompt]) -> Iterator[list[Prompt]]:
        distinct = list(dict.fromkeys(prompts))
        for batch in of_equal_length(list(map(len, distinct)), devices.inference_tokens(self.device)):
            yield [distinct[index] for index in batch]

    def _at_first_mask(self, prompts: Sequence[Prompt]) -> torch.Tensor:
        ids = devices.put(np.array(prompts), self.device)
        with devices.mixed_precision(self.device):
            states = self.model.base_model(input_ids=ids).last_hidden_state
        return states[torch.arange(len(ids), device=self.device), (ids == self.mask).int().argmax(1)]

    def _head(self, states: torch.Tensor) -> torch.Tensor:
        def substitute(_module: torch.nn.Module, _inputs: Any, output: Any) -> None:
            output.last_hidden_state = states[None].float()  # In bfloat16, most of the likeliest tokens would tie.

        # Heads differ by architecture, but all read the base model's output: give them these states in its place.
        with self.model.base_model.register_forward_hook(substitute):
            logits = self.model(input_ids=devices.put(np.array([[self.mask]]), self.device)).logits
        return logits[0].float().log_softmax(-1)

    def probe(self, prompts: Sequence[Prompt], tokens: Sequence[int]) -> torch.Tensor:
        """Log probabilities `[prompts, tokens]` of the same few tokens under each prompt."""
        found: dict[Prompt, torch.Tensor] = {}
        for batch, log_probs in self.scan(prompts):
            found.update(zip(batch, log_probs[:, list(tokens)].cpu()))
        return torch.stack([found[prompt] for prompt in prompts]) if prompts else torch.empty(0, len(tokens))
