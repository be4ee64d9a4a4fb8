"""Context supplement (paper, section 3.5): prefix filling and kernel merging, and postfix filling for the ablation."""

import random
import re
from collections.abc import Sequence

import torch

from promptaste.lm.masked import MaskedLM
from promptaste.schemas.recipe import ContextSettings
from promptaste.schemas.triplets import Example
from promptaste.text.editing import capitalise, concatenate

_USABLE_PIECE = re.compile(r" ?(?:[A-Za-z]+|\d+|[,.!:;-]|'[a-z]+)")


def prefix_filling(lm: MaskedLM, kernels: Sequence[Example], settings: ContextSettings, seed: int) -> list[Example]:
    rng = random.Random(seed)
    prefixes = _fill_gaps(lm, [("", f" {kernel.text}.") for kernel in kernels], settings, rng)
    examples = [concatenate([p.strip(), " ", kernel], "prefix-filling") for p, kernel in zip(prefixes, kernels)]
    return _finish(lm, examples, settings, rng)


def kernel_merging(lm: MaskedLM, kernels: Sequence[Example], settings: ContextSettings, seed: int) -> list[Example]:
    """Join the kernels two by two."""
    rng = random.Random(seed)
    pairs = [(capitalise(first), second) for first, second in zip(kernels[::2], kernels[1::2])]
    links = _fill_gaps(lm, [(first.text, f" {second.text}.") for first, second in pairs], settings, rng)
    examples = [
        concatenate([first, link, " ", second], "kernel-merging") for (first, second), link in zip(pairs, links)
    ]
    return _finish(lm, examples, settings, rng)


def _finish(lm: MaskedLM, examples: list[Example], settings: ContextSettings, rng: random.Random) -> list[Example]:
    endings = [""] * len(examples)
    if settings.postfix:
        endings = _fill_gaps(lm, [(example.text, ".") for example in examples], settings, rng)
    return [capitalise(concatenate([e, ending, "."], e.stage)) for e, ending in zip(examples, endings)]


def _fill_gaps(
    lm: MaskedLM, gaps: Sequence[tuple[str, str]], settings: ContextSettings, rng: random.Random
) -> list[str]:
    """Put masks between each text before and after, and sample them from left to right, with no beam."""
    anywhere = torch.tensor([bool(_USABLE_PIECE.fullmatch(piece)) for piece in lm.pieces], device=lm.device)
    # A filling that went on with the word before it would change that word, and with it a label.
    after_word = anywhere & torch.tensor([not piece[:1].isalnum() for piece in lm.pieces], device=lm.device)
    prompts = [lm.prompt(before, rng.randint(1, settings.max_masks), after) for before, after in gaps]
    fillings = [""] * len(gaps)
    while unfinished := [i for i, prompt in enumerate(prompts) if lm.mask in prompt]:
        choices = {}
        for batch, log_probs in lm.scan([prompts[i] for i in unfinished]):
            for first, usable in ((True, after_word), (False, anywhere)):
                best = log_probs.masked_fill(~usable, -torch.inf).topk(settings.top_k)
                weights = (best.values / settings.temperature).softmax(-1).tolist()
                choices.update({(p, first): drawn for p, *drawn in zip(batch, best.indices.tolist(), weights)})
        for i in unfinished:
            tokens, chances = choices[prompts[i], bool(gaps[i][0]) and not fillings[i]]
            token = rng.choices(tokens, chances)[0]
            prompts[i] = lm.fill(prompts[i], [token])
            fillings[i] += lm.pieces[token]
    return fillings
