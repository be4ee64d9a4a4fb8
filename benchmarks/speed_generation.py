"""The paper's generation, against a plain implementation that scores every prompt of every sentence afresh."""

import random
import re
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import torch
from measuring import PROMPTASTE, measure

from promptaste.grammar.sets import with_sets
from promptaste.lm import hub
from promptaste.prompting.opinions import OPPOSITES
from promptaste.recipes import load_recipe

RECIPE = load_recipe("paper-cpu")
SENTENCES = 7
rng = random.Random(0)


@cache
def model(name):
    return hub.pretrained("AutoTokenizer", name), hub.pretrained("AutoModelForMaskedLM", name)


@torch.inference_mode()
def predict(name, text, masks, filled):
    """Log probabilities at the mask after those that are `filled`: one prompt, one pass."""
    tokenizer, network = model(name)
    ids = tokenizer(text.replace("{mask}", tokenizer.mask_token * masks), return_tensors="pt").input_ids
    at = int((ids[0] == tokenizer.mask_token_id).nonzero()[0])
    ids[0, at : at + len(filled)] = torch.tensor(filled, dtype=torch.long)
    return network(ids).logits[0, at + len(filled)].log_softmax(-1)


def beam_search(text, masks, width):
    beam = {(): 0.0}
    for _ in range(masks):
        grown = {}
        for span, score in beam.items():
            best = predict(RECIPE.prompting.model, text, masks, span).topk(width)
            grown |= {(*span, token): score + value for value, token in zip(*(part.tolist() for part in best))}
        beam = dict(sorted(grown.items(), key=lambda item: -item[1])[:width])
    return beam


def draw(spans, logits, temperature):
    span = rng.choices(list(spans), (logits / temperature).softmax(0).tolist())[0]
    return model(RECIPE.prompting.model)[0].decode(span).strip()


def prompt(domain, template, polarity, **fields):
    text = RECIPE.prompting.domain_prefix + template
    return text.format(domain=domain, mask="{mask}", hint=RECIPE.prompting.hints[polarity], **fields)


def aspect(domain, polarity):
    """A span may have any length up to the longest, so each length has its beam."""
    settings, text = RECIPE.aspects, prompt(domain, rng.choice(RECIPE.aspects.prompts), polarity)
    beam = {s: p for n in range(settings.max_tokens) for s, p in beam_search(text, n + 1, settings.beam).items()}
    return draw(beam, torch.tensor(list(beam.values())), settings.temperature)


def opinion(domain, slot, subject, polarity, temperature):
    settings = RECIPE.opinions
    own, *others = (prompt(domain, settings.prompts[slot], p, aspect=subject) for p in (polarity, *OPPOSITES[polarity]))
    beam = beam_search(own, 1, settings.beam)
    opposite = torch.stack([predict(RECIPE.prompting.model, text, 1, ())[[s[0] for s in beam]] for text in others])
    return draw(beam, torch.tensor(list(beam.values())) - settings.contrast * opposite.mean(0), temperature)


def kernel(domain, grammar):
    (chosen,) = rng.choices(grammar.kernels, [k.weight for k in grammar.kernels])
    polarity, subject = rng.choice(["POS", "NEG"]), []

    def fill(slot):
        if slot[1] in ("aspect", "other"):
            return subject.pop() if subject else aspect(domain, polarity)
        if slot[1] in RECIPE.opinions.prompts:
            return opinion(domain, slot[1], first, polarity, chosen.temperature)
        return {"det": "the", "be": "is"}.get(slot[1], "")

    subject.append(first := aspect(domain, polarity))
    return " ".join(re.sub(r"[][<>/]|\|\w+\)|\(", "", re.sub(r"\{(\w+)\}", fill, chosen.pattern)).split())


def context(before, after):
    settings, filled = RECIPE.context, []
    for _ in range(masks := rng.randint(1, settings.max_masks)):
        best = predict(settings.model, f"{before}{{mask}} {after}.", masks, filled).topk(settings.top_k)
        filled += rng.choices(best.indices.tolist(), (best.values / settings.temperature).softmax(0).tolist())
    return f"{before}{model(settings.model)[0].decode(filled)} {after}."


def main(domain):
    grammar, total = with_sets(RECIPE.kernels), RECIPE.context.prefixed + RECIPE.context.merged
    for name in (RECIPE.prompting.model, RECIPE.context.model):
        predict(name, "A {mask} start.", 1, ())
    started = time.perf_counter()
    for number in range(SENTENCES):
        merged = number < SENTENCES * RECIPE.context.merged / total
        context(kernel(domain, grammar) if merged else "", kernel(domain, grammar))
    plain = SENTENCES / (time.perf_counter() - started)
    with tempfile.TemporaryDirectory() as home:
        out = Path(home) / "data.txt"
        run = measure(PROMPTASTE, "generate", domain, "--recipe", RECIPE.name, "--out", out, PROMPTASTE_HOME=home)
        count = len(out.read_text().splitlines())
    print(f"Plain, with its models loaded: {plain:.2f} sentences/s over {SENTENCES}")
    print(
        f"`generate`, cold: {count / run.seconds:.1f}/s over {count}, {count / run.seconds / plain:.0f} times as fast"
    )


if __name__ == "__main__":
    main(sys.argv[1])
