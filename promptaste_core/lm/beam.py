"""Beam search over masked spans, and the contrast between beams (paper, sections 3.3 and 3.4)."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import torch

from promptaste.lm import devices
from promptaste.lm.masked import MaskedLM, Prompt

Tokens = tuple[int, ...]
Beam = dict[Tokens, float]
"""Spans and their log probabilities, likeliest first."""


class SpanScorer:
    """Fills masks from left to right. It remembers each prompt's prediction, so use one per group of prompts.

    Predictions are as long as the vocabulary, so they stay on the device, and only the beams leave it.
    """

    def __init__(self, lm: MaskedLM, temperature: float = 1.0) -> None:
        self.lm = lm
        self.temperature = temperature
        self._known: dict[Prompt, torch.Tensor] = {}

    def _predict(self, prompts: Iterable[Prompt]) -> None:
        for batch, log_probs in self.lm.scan([prompt for prompt in prompts if prompt not in self._known]):
            tempered = (log_probs / self.temperature).log_softmax(-1)
            tempered[:, self.lm.mask].fill_(-torch.inf)  # A mask that is filled with a mask would be filled twice.
            self._known.update(zip(batch, tempered.unbind()))

    def _predictions(self, prompts: Iterable[Prompt]) -> torch.Tensor:
        return torch.stack([self._known[prompt] for prompt in prompts])

    def search(self, prompts: Sequence[Prompt], width: int) -> list[Beam]:
        """The `width` likeliest fillings of each prompt's run of masks."""
        beams: list[Beam] = [{(): 0.0} for _ in prompts]
        lengths = [prompt.count(self.lm.mask) for prompt in prompts]
        for step in range(max(lengths, default=0)):
            unfinished = [i for i, length in enumerate(lengths) if step < length]
            filled = [[self.lm.fill(prompts[i], span) for span in beams[i]] for i in unfinished]
            self._predict(chain.from_iterable(filled))
            for i, beam in zip(unfinished, self._extended([beams[i] for i in unfinished], filled, width)):
                beams[i] = beam
        return beams

    def _extended(self, beams: Sequence[Beam], filled: Sequence[Sequence[Prompt]], width: int) -> Iterator[Beam]:
        best = []
        for prompts, so_far in zip(filled, log_probabilities(beams, self.lm.device)):
            scores = self._predictions(prompts).add_(so_far[:, None])
            best.append(scores.flatten().topk(min(width, scores.numel())))
        values, indices = (to_lists(column) for column in zip(*best))
        for spans, beam_values, beam_indices in zip(map(list, beams), values, indices):
            choices = (divmod(index, scores.shape[1]) for index in beam_indices)
            yield {(*spans[row], token): p for (row, token), p in zip(choices, beam_values) if p > -torch.inf}

    def rescore(self, requests: Sequence[tuple[Prompt, Sequence[Tokens]]]) -> list[torch.Tensor]:
        """For each prompt, the log probabilities `[spans]` of the given fillings, which are of one length."""
        rows = [_prefixes(spans) for _, spans in requests]
        filled = [[self.lm.fill(prompt, prefix) for prefix in row] for (prompt, _), row in zip(requests, rows)]
        self._predict(chain.from_iterable(filled))
        scores = []
        for (_, spans), row, prompts in zip(requests, rows, filled):
            before = [[row[span[:i]] for span in spans] for i in range(len(spans[0]))]
            prefixes, tokens = devices.put(np.array([before, list(zip(*spans))]), self.lm.device)
            scores.append(self._predictions(prompts)[prefixes, tokens].sum(0))
        return scores


def _prefixes(spans: Sequence[Tokens]) -> dict[Tokens, int]:
    """What comes before any token of a span, numbered."""
    distinct = dict.fromkeys(span[:i] for i in range(len(spans[0])) for span in spans)
    return {prefix: number for number, prefix in enumerate(distinct)}


def log_probabilities(beams: Sequence[Beam], device: torch.device) -> Sequence[torch.Tensor]:
    """Each beam's `[spans]`, in one copy to the device."""
    values = np.array([value for beam in beams for value in beam.values()], np.float32)
    return devices.put(values, device).split([len(beam) for beam in beams])


def to_lists(vectors: Sequence[torch.Tensor]) -> list[list[Any]]:
    """In one copy from the device."""
    values = iter(torch.cat(list(vectors)).tolist())
    return [list(islice(values, len(vector))) for vector in vectors]


def contrast(own: torch.Tensor, opposites: Sequence[torch.Tensor], weight: float) -> torch.Tensor:
    """The logits `[spans]` of the contrastive distribution. Neutral has two opposites, which share the weight."""
    return own - weight * torch.stack(list(opposites)).mean(0)
