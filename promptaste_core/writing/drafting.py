"""Reviews drafted by a causal language model, as natural text for the annotator to label."""

import random
from collections.abc import Iterator, Sequence

from promptaste.grammar.lexicon import Lexicon
from promptaste.lm.causal import CausalLM
from promptaste.schemas.lexicon import Aspect, Draft
from promptaste.schemas.recipe import DraftSettings
from promptaste.schemas.triplets import POLARITIES


def draft_reviews(
    lm: CausalLM, domain: str, aspects: Sequence[Aspect], settings: DraftSettings, seed: int
) -> Iterator[Draft]:
    """Continuations of each prompt, which sets the rating. Most open with an aspect."""
    rng, lexicon = random.Random(seed), Lexicon(aspects, ())
    for template in settings.prompts:
        openings = [
            rng.choice(settings.openings).format(aspect=lexicon.aspect(rng, rng.choice(POLARITIES)))
            for _ in range(settings.drafts // len(settings.prompts))
        ]
        prompt = template.format(domain=domain)
        # The last line is the start of the review, and the lines before it ask for one.
        request, newline, start = prompt.rpartition("\n")
        if not newline:
            request, start = prompt, ""
        tokens = lm.prompt(request + newline, start, settings.chat)
        texts = lm.continuations(tokens, openings, settings.tokens, settings.temperature, rng.getrandbits(32))
        yield from (Draft(text=text, prompt=prompt) for text in texts)
