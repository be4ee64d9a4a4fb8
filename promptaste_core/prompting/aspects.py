"""The domain prefix and the aspect prompt (paper, sections 3.2 and 3.3)."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection

from promptaste.lm.beam import SpanScorer
from promptaste.lm.masked import MaskedLM, Prompt
from promptaste.prompting.filters import SpanFilter
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.lexicon import Aspect
from promptaste.schemas.recipe import AspectSettings, PromptingSettings
from promptaste.schemas.triplets import POLARITIES, Polarity
from promptaste.text.english import singular, word_list

FLUENT_RANK = 10
"""A compound is fluent if its last word calls for its first among this many guesses."""
NAMING_PROMPTS = (
    ("I like my {domain}. I would recommend this", " to anyone."),
    ("This is a terrible {domain}. I am sorry that I ever chose this", "."),
)
NAME_CHANCE = 0.02
_NO_HEADS = word_list("non_aspects") - word_list("compound_heads")


def domain_prompt(lm: MaskedLM, prefix: str, domain: str, template: str, masks: int, **fields: str) -> Prompt:
    before, _, after = template.partition("{mask}")
    return lm.prompt(prefix.format(domain=domain) + before.format(**fields), masks, after.format(**fields))


def prompt_aspects(
    lm: MaskedLM, domain: str, prompting: PromptingSettings, settings: AspectSettings, drops: Counter[str]
) -> list[Aspect]:
    """The likeliest aspects of a domain, each with its probability under each polarity's hint."""
    mass: dict[str, dict[Polarity, float]] = defaultdict(lambda: dict.fromkeys(POLARITIES, 0.0))
    for polarity in POLARITIES:
        for template in settings.prompts:
            prompts = [
                domain_prompt(lm, prompting.domain_prefix, domain, template, masks, hint=prompting.hints[polarity])
                for masks in range(1, settings.max_tokens + 1)
            ]
            keep = SpanFilter(lm, drops)
            for beam in SpanScorer(lm, settings.temperature).search(prompts, settings.beam):
                for tokens, log_prob in beam.items():
                    if text := keep.text_of(tokens):
                        mass[text][polarity] += math.exp(log_prob)
    names = _names_of(lm, domain) if prompting.domain_prefix else []
    for text in [text for text in mass if text.split()[-1] in _NO_HEADS or singular(text) in names]:
        drops["not an aspect"] += 1
        del mass[text]
    for text in _disfluent(lm, domain, prompting, settings.prompts[0], mass):
        drops["not fluent"] += 1
        del mass[text]
    ranked = sorted(mass, key=lambda text: -sum(mass[text].values()))[: settings.keep]
    if not ranked and not settings.seeds:
        raise PromptasteError(f"The model {prompting.model!r} names no aspect of {domain!r}. Add aspects.seeds.")
    typical = sum(mass[ranked[len(ranked) // 10]].values()) / len(POLARITIES) if ranked else 1.0
    kept = {text: mass[text] for text in ranked} | {seed: dict.fromkeys(POLARITIES, typical) for seed in settings.seeds}
    totals = {polarity: sum(masses[polarity] for masses in kept.values()) for polarity in POLARITIES}
    return [
        Aspect(text=text, polarity=polarity, probability=value / totals[polarity])
        for text, masses in kept.items()
        for polarity, value in masses.items()
        if value
    ] + [Aspect(text=name, polarity="NEU", probability=0, whole=True) for name in names]


def _names_of(lm: MaskedLM, domain: str) -> list[str]:
    """The words for the thing under review, in the singular: its own, and those that both naming prompts call for."""
    prompts = [lm.prompt(before.format(domain=domain), 1, after) for before, after in NAMING_PROMPTS]
    chances = lm.probe(prompts, range(len(lm.pieces))).exp().amin(0)
    names = {lm.pieces[token].strip().lower() for token in (chances >= NAME_CHANCE).nonzero()[:, 0].tolist()}
    names = {*filter(str.isalpha, names), domain.lower().split()[-1]} - word_list("premises") - word_list("pronouns")
    return sorted(set(map(singular, names)))


def _disfluent(
    lm: MaskedLM, domain: str, prompting: PromptingSettings, template: str, texts: Collection[str]
) -> list[str]:
    """Filling from left to right glues likely nouns together ("people service"), so check from right to left."""
    compounds = [text.split(" ", 1) for text in texts if " " in text]
    prompts = {
        rest: domain_prompt(
            lm, prompting.domain_prefix, domain, template.replace("{mask}", "{mask} {rest}"), 1,
            hint=prompting.hints["POS"], rest=rest,
        )
        for _, rest in compounds
    }  # fmt: skip
    guesses = {}
    for batch, log_probs in lm.scan(list(prompts.values())):
        for prompt, tokens in zip(batch, log_probs.topk(FLUENT_RANK).indices.tolist()):
            guesses[prompt] = {lm.pieces[token].strip().lower() for token in tokens}
    return [f"{first} {rest}" for first, rest in compounds if first not in guesses[prompts[rest]]]
