"""The contrastive view prompt (paper, section 3.4): opinions that fit one polarity and not its opposite."""

from collections import Counter
from collections.abc import Iterator, Sequence

from promptaste.lm.beam import SpanScorer, contrast, log_probabilities, to_lists
from promptaste.lm.masked import MaskedLM
from promptaste.progress import track
from promptaste.prompting.aspects import domain_prompt
from promptaste.prompting.filters import SpanFilter
from promptaste.schemas.lexicon import Opinion
from promptaste.schemas.recipe import OpinionSettings, PromptingSettings
from promptaste.schemas.triplets import POLARITIES, Polarity

OPPOSITES: dict[Polarity, tuple[Polarity, ...]] = {"POS": ("NEG",), "NEG": ("POS",), "NEU": ("POS", "NEG")}
REMEMBERED_PROMPTS = 400
"""Bounds memory: each remembered prediction is as long as the vocabulary."""


def prompt_opinions(
    lm: MaskedLM,
    domain: str,
    aspects: Sequence[str],
    prompting: PromptingSettings,
    settings: OpinionSettings,
    drops: Counter[str],
) -> list[Opinion]:
    pairs = [(aspect, slot) for slot in settings.prompts for aspect in aspects[: settings.aspects]]
    size = max(1, REMEMBERED_PROMPTS // (len(POLARITIES) * (1 + settings.beam * (settings.max_tokens - 1))))
    groups = [pairs[start : start + size] for start in range(0, len(pairs), size)]
    return [
        opinion
        for group in track(groups, "Prompting opinions")
        for opinion in _contrastive_views(lm, domain, group, prompting, settings, drops)
    ]


def _contrastive_views(
    lm: MaskedLM,
    domain: str,
    pairs: Sequence[tuple[str, str]],
    prompting: PromptingSettings,
    settings: OpinionSettings,
    drops: Counter[str],
) -> Iterator[Opinion]:
    scorer = SpanScorer(lm)
    prompts = {
        (aspect, slot, polarity, masks): domain_prompt(
            lm, prompting.domain_prefix, domain, settings.prompts[slot], masks, aspect=aspect, hint=hint
        )
        for aspect, slot in pairs
        for polarity, hint in prompting.hints.items()
        for masks in range(1, settings.max_tokens + 1)
    }
    beams = scorer.search(list(prompts.values()), settings.beam)
    requests = [
        (prompts[aspect, slot, other, masks], list(beam))
        for (aspect, slot, polarity, masks), beam in zip(prompts, beams)
        for other in OPPOSITES[polarity]
    ]
    opposites = iter(scorer.rescore(requests))
    contrasted = [
        contrast(own, [next(opposites) for _ in OPPOSITES[polarity]], settings.contrast)
        for (_, _, polarity, _), own in zip(prompts, log_probabilities(beams, lm.device))
    ]
    for (aspect, slot, polarity, _), beam, scores in zip(prompts, beams, to_lists(contrasted)):
        keep = SpanFilter(lm, drops)
        for tokens, score in zip(beam, scores):
            if text := keep.text_of(tokens):
                yield Opinion(text=text, aspect=aspect, polarity=polarity, slot=slot, score=score)
