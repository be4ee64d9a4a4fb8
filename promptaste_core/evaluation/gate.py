"""Whether a regenerated model may replace the current one."""

from collections.abc import Sequence

from promptaste.extraction.extractor import Extractor
from promptaste.schemas.model import Decision
from promptaste.schemas.scores import Evaluation

BEHAVIOURS = {
    "finds praise": ("The {aspect} was excellent.", {("excellent", "POS")}),
    "finds a complaint": ("The {aspect} was terrible.", {("terrible", "NEG")}),
    "reads an adjective before its noun": ("Great {aspect}!", {("Great", "POS")}),
    "finds nothing in a plain statement": ("We asked about the {aspect} on Monday.", set()),
}
ASPECTS = 10
PASS_SHARE = 0.6


def decide(
    extractor: Extractor,
    aspects: Sequence[str],
    scores: Sequence[Evaluation],
    current: Sequence[Evaluation],
    tolerance: float,
) -> Decision:
    """`current` holds the current model's scores on the same gold files, or nothing if there is no such model."""
    checks = [_behaves(extractor, aspects[:ASPECTS], name) for name in BEHAVIOURS]
    for new, old in zip(scores, current):
        ours, theirs = new.scores["triplet"].f1, old.scores["triplet"].f1
        checks.append((ours >= theirs - tolerance, f"F1 on {new.gold} is {ours:.1f}, against the current {theirs:.1f}"))
    reasons = tuple(
        f"{'Passed' if passed else 'Failed'}: {reason}" for passed, reason in sorted(checks, key=lambda c: c[0])
    )
    return Decision(promoted=all(passed for passed, _ in checks), reasons=reasons)


def _behaves(extractor: Extractor, aspects: Sequence[str], name: str) -> tuple[bool, str]:
    template, expected = BEHAVIOURS[name]
    results = extractor.extract(template.format(aspect=aspect) for aspect in aspects)
    right = sum({(t.opinion.text, t.polarity) for t in result.triplets} == expected for result in results)
    return right >= PASS_SHARE * len(aspects), f"{name} for {right} of {len(aspects)} aspects"
