"""From edge probabilities to the findings that are reported."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from promptaste.graph.chances import Chances
from promptaste.graph.decoding import Batch, Candidates, decode
from promptaste.graph.scoring import evidence_of, scores_of
from promptaste.schemas.model import Policy
from promptaste.schemas.triplets import NO_ASPECT, POLARITIES, Finding, Span

ROUNDING = 1e-4
"""Scores have four decimals, so one that is a little under the threshold can reach it."""
Links = list[tuple[float, Span]]
"""An opinion's aspects with their scores, best first."""


def find(
    batch: Batch, probabilities: Sequence[np.ndarray], policy: Policy, threshold: float | None = None
) -> list[list[Finding]]:
    """Each text's findings that reach `threshold`, or else the policy's own.

    An opinion's score does not depend on the threshold, and nor does which of two overlapping opinions is kept. So a
    higher threshold finds the same opinions as a filter on their scores.
    """
    threshold = threshold or policy.threshold
    found: list[list[Finding]] = [[] for _ in batch.texts]
    if not probabilities:
        return found
    floor = min(threshold, policy.threshold)
    raw, polarities, scores, links = _scored(batch, Chances(batch.windows, probabilities), policy, floor)

    def paired(head: int) -> tuple[float, Span]:
        """Its best link, if the model's own threshold lets it stand."""
        return links[head][0] if links[head] and links[head][0][0] >= policy.threshold else (0.0, NO_ASPECT)

    def are_rivals(head: int, better: int) -> bool:
        opinion, other, aspect = raw.spans[head], raw.spans[better], paired(head)[1]
        if opinion.overlaps(other):
            return opinion == other or not aspect or aspect.overlaps(paired(better)[1])
        # The network shares its doubt between neighbours, as in "far too short", and that is still one opinion.
        touches = min(abs(opinion.start - other.end), abs(other.start - opinion.end)) <= 1
        return touches and not aspect and polarities[head] == polarities[better]

    texts, windows = batch.windows.texts[raw.windows].tolist(), raw.windows.tolist()
    heads = [head for head in raw.opinions.tolist() if scores[head] >= floor]
    kept: dict[int, list[int]] = defaultdict(list)
    for head in sorted(heads, key=lambda head: (paired(head)[0], scores[head]), reverse=True):
        if not any(are_rivals(head, better) for better in kept[windows[head]]):
            kept[windows[head]].append(head)
            if scores[head] >= threshold:
                sure = [link for link in links[head] if link[0] >= threshold]
                found[texts[head]] += _findings(raw.spans[head], polarities[head], scores[head], sure)
    for findings in found:
        findings.sort(key=lambda finding: (finding.aspect.start, finding.opinion.start))
    return found


def _scored(
    batch: Batch, chances: Chances, policy: Policy, floor: float
) -> tuple[Candidates, list[int], list[float], dict[int, Links]]:
    """With each head's polarity, its score as an opinion, which is at least that of its best link, and its links."""
    evidence = evidence_of(batch.owned, chances)
    word_scores = scores_of(evidence.chances, slice(None), evidence, policy).round(4)
    reached = word_scores >= floor
    raw = decode(batch, chances, (evidence.windows[reached], evidence.words[reached]), floor - ROUNDING)
    # An aspect may lie beyond the words that its window answers for, and is then no opinion of that window.
    rows = evidence.windows.searchsorted(raw.windows) + raw.words - batch.owned.firsts[raw.windows]
    rows = rows.clip(0, len(word_scores) - 1)
    scores = word_scores[rows].tolist()
    # Favouring an opinion makes it no likelier that it is about a given aspect.
    weighed = scores_of(raw.link_chances, rows[raw.links[:, 0]], evidence, policy)
    link_scores = np.minimum(weighed, raw.link_chances).round(4)
    links: dict[int, Links] = defaultdict(list)
    order = np.argsort(-link_scores, kind="stable")
    for (head, aspect), score in zip(raw.links[order].tolist(), link_scores[order].tolist()):
        if score >= floor and not raw.spans[head].overlaps(raw.spans[aspect]):
            links[head].append((score, raw.spans[aspect]))
            scores[head] = max(scores[head], score)
    return raw, evidence.polarities[rows].tolist(), scores, links


def _findings(opinion: Span, polarity: int, score: float, links: Links) -> Iterator[Finding]:
    """The first has the opinion's score. A further aspect has its link's, and overlaps no better one."""
    if not links:
        yield Finding(opinion=opinion, polarity=POLARITIES[polarity], score=score)
    aspects: list[Span] = []
    for linked, aspect in links:
        if not any(map(aspect.overlaps, aspects)):
            yield Finding(
                aspect=aspect, opinion=opinion, polarity=POLARITIES[polarity], score=linked if aspects else score
            )
            aspects.append(aspect)
