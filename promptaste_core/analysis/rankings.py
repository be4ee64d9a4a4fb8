"""The words and the quotes that stand for a figure."""

import heapq
from collections import Counter
from collections.abc import Sequence

from promptaste.analysis.findings import Mention

SURE = 0.6
"""The least score, and fit to its theme, of a quote on show."""
CANDIDATES = 200


def opinions(mentions: Sequence[Mention], count: int = 5) -> list[tuple[str, int]]:
    """The commonest, each with its number of reviews."""
    said = dict.fromkeys((mention.opinion, mention.review) for mention in mentions)
    return Counter(opinion for opinion, _ in said).most_common(count)


def best_quotes(mentions: Sequence[Mention], count: int = 3) -> list[Mention]:
    """Sure findings in whole sentences of some substance, on the commonest topics, and unlike each other."""
    topics = Counter(mention.topic for mention in mentions if mention.topic)
    commonest = max(topics.values(), default=1)

    def merit(mention: Mention) -> float:
        start, end, cut_before, cut_after = mention.quote_at
        reads_well = not (cut_before or cut_after) and 35 <= end - start <= 170
        typical = topics[mention.topic] / commonest
        return is_sure(mention) + mention.score + 0.3 * mention.fit + 0.2 * reads_well + 0.2 * typical

    chosen: list[Mention] = []
    candidates = heapq.nlargest(CANDIDATES, mentions, key=merit)
    while candidates and len(chosen) < count:
        shown = {mention.topic for mention in chosen}
        chosen.append(next((m for m in candidates if is_sure(m) and m.topic not in shown), candidates[0]))
        candidates = [mention for mention in candidates if not _alike(mention, chosen[-1])]
    return chosen


def is_sure(mention: Mention) -> bool:
    return min(mention.score, mention.fit) >= SURE


def _alike(one: Mention, other: Mention) -> bool:
    return one.review == other.review or one.opinion == other.opinion
