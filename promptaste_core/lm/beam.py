"""Beam search over masked spans, and the contrast between beams (paper, sections 3.3 and 3.4)."""

from collections.abc import Sequence

import torch

from promptaste.lm.masked import MaskedLM, Prompt

Tokens = tuple[int, ...]
Beam = dict[Tokens, float]
"""Spans and their log probabilities, likeliest first."""


class SpanScorer:
    """Fills masks from left to right. It remembers each prompt's prediction, so use one per group of prompts."""

    def __init__(self, lm: MaskedLM, temperature: float = 1.0) -> None:
        self.lm = lm
        self.temperature = temperature
        self._known: dict[Prompt, torch.Tensor] = {}

    def _predict(self, prompts: Sequence[Prompt]) -> None:
        for batch, log_probs in self.lm.scan([prompt for prompt in prompts if prompt not in self._known]):
            tempered = (log_probs / self.temperature).log_softmax(-1).cpu()
            tempered[:, self.lm.mask] = -torch.inf  # A mask that is filled with a mask would be filled twice.
            self._known.update(zip(batch, tempered))

    def search(self, prompts: Sequence[Prompt], width: int) -> list[Beam]:
        """The `width` likeliest fillings of each prompt's run of masks."""
        beams: list[Beam] = [{(): 0.0} for _ in prompts]
        lengths = [prompt.count(self.lm.mask) for prompt in prompts]
        for step in range(max(lengths, default=0)):
            unfinished = [i for i, length in enumerate(lengths) if step < length]
            self._predict([self.lm.fill(prompts[i], span) for i in unfinished for span in beams[i]])
            for i in unfinished:
                spans = list(beams[i])
                scores = torch.stack([self._known[self.lm.fill(prompts[i], span)] + beams[i][span] for span in spans])
                best = scores.flatten().topk(min(width, int(scores.isfinite().sum())))
                choices = (divmod(index, scores.shape[1]) for index in best.indices.tolist())
                beams[i] = {(*spans[row], token): score for (row, token), score in zip(choices, best.values.tolist())}
        return beams

    def rescore(self, requests: Sequence[tuple[Prompt, Sequence[Tokens]]]) -> list[torch.Tensor]:
        """For each prompt, the log probabilities `[spans]` of the given fillings."""
        fill = self.lm.fill
        self._predict([fill(prompt, s[:i]) for prompt, spans in requests for s in spans for i in range(len(s))])
        return [
            torch.tensor([sum(self._known[fill(prompt, s[:i])][s[i]].item() for i in range(len(s))) for s in spans])
            for prompt, spans in requests
        ]


def contrast(own: torch.Tensor, opposites: Sequence[torch.Tensor], weight: float) -> torch.Tensor:
    """The logits `[spans]` of the contrastive distribution. Neutral has two opposites, which share the weight."""
    return own - weight * torch.stack(list(opposites)).mean(0)
