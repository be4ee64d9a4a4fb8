"""Whether a new model may replace the current one."""

import math
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from promptaste.evaluation.scores import overlap
from promptaste.extraction.extractor import Extractor
from promptaste.formats.inline import parse_inline
from promptaste.schemas.model import Decision
from promptaste.schemas.scores import Evaluation, Score
from promptaste.schemas.triplets import Example

BEHAVIOURS = {
    "finds praise": ("The {aspect} was excellent.", {("excellent", "POS")}),
    "finds a complaint": ("The {aspect} was terrible.", {("terrible", "NEG")}),
    "reads an adjective before its noun": ("Great {aspect}!", {("Great", "POS")}),
    "finds nothing in a plain statement": ("We asked about the {aspect} on Monday.", set()),
}
ASPECTS = 10
PASS_SHARE = 0.6
TRIAL_RECIPE = "smoke"
DECISIVE_GOLD = 50
"""Triplets that a gold file needs to overrule the built-in sentences."""
Check = tuple[bool, str]
"""Whether it was passed, and what was found."""


class Contender(NamedTuple):
    extractor: Extractor
    gold: Sequence[Evaluation]
    """Two contenders are scored on the same files."""


def check_sentences() -> list[Example]:
    """Built-in ones on which two models can be compared, so that the gate needs no gold."""
    text = Path(__file__).with_name("check.toml").read_text(encoding="utf-8")
    return [parse_inline(line, "") for line in tomllib.loads(text)["sentences"].splitlines()]


def score_on_check(extractor: Extractor) -> Score:
    """By overlap, so that a model is not marked down for drawing its spans as its user's labels do."""
    examples = check_sentences()
    return overlap(examples, [result.triplets for result in extractor.extract(e.text for e in examples)])


def noise(triplets: int) -> float:
    """Points of F1 by which equally good models may differ.

    If they disagree on a tenth of the triplets, chance gives a deviation near 32 / sqrt(n), and this allows two and a
    half of those. The floor is for what a seed changes at any size.
    """
    return max(2.0, 80 / math.sqrt(max(triplets, 1)))


def by_hand(new: Contender, current: Contender | None) -> Decision:
    """A build that someone started becomes current unless it is clearly worse."""
    if current is None:
        return Decision(promoted=True, reasons=("There is no current version to compare with",))
    return _decision(_no_worse(new, current, tolerance=None))


def scheduled(new: Contender, current: Contender | None, aspects: Sequence[str], tolerance: float) -> Decision:
    """Nobody is watching, so even a first version must behave, and the config says how much F1 on gold may be lost."""
    checks = [_behaves(new.extractor, aspects[:ASPECTS], name) for name in BEHAVIOURS]
    return _decision(checks + (_no_worse(new, current, tolerance) if current else []))


def _no_worse(new: Contender, current: Contender, tolerance: float | None) -> list[Check]:
    checks, gains_on_gold = [], False
    for evaluation, theirs in zip(new.gold, current.gold):
        score, other = evaluation.headline, theirs.headline
        checks.append(_compare(evaluation.gold, score, other, noise(score.gold) if tolerance is None else tolerance))
        gains_on_gold |= score.f1 > other.f1 + noise(score.gold) and score.gold >= DECISIVE_GOLD
    if gains_on_gold:  # The user's labels say more about their reviews than our sentences do.
        return checks
    score, other = score_on_check(new.extractor), score_on_check(current.extractor)
    if new.extractor.info.recipe == TRIAL_RECIPE != current.extractor.info.recipe:
        # A barely trained model can tie on so few sentences, so it gets no benefit of the doubt.
        return [*checks, _compare("the built-in sentences", score, other, -noise(score.gold))]
    return [*checks, _compare("the built-in sentences", score, other, noise(score.gold))]


def _compare(name: str, ours: Score, theirs: Score, allowance: float) -> Check:
    needed = max(theirs.f1 - allowance, 0)
    return ours.f1 >= needed, f"F1 on {name} is {ours.f1:.1f}, against the current {theirs.f1:.1f} (needs {needed:.1f})"


def _decision(checks: Sequence[Check]) -> Decision:
    failures_first = sorted(checks, key=lambda check: check[0])
    reasons = tuple(f"{'Passed' if passed else 'Failed'}: {reason}" for passed, reason in failures_first)
    return Decision(promoted=all(passed for passed, _ in checks), reasons=reasons)


def _behaves(extractor: Extractor, aspects: Sequence[str], name: str) -> Check:
    template, expected = BEHAVIOURS[name]
    results = extractor.extract(template.format(aspect=aspect) for aspect in aspects)
    right = sum({(t.opinion.text, t.polarity) for t in result.triplets} == expected for result in results)
    return right >= PASS_SHARE * len(aspects), f"{name} for {right} of {len(aspects)} aspects"
