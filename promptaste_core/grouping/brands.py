"""The names of what is reviewed. A brand says nothing of an issue, and yet draws together all that mention it."""

import re
from collections import Counter
from collections.abc import Collection

from promptaste.grouping.usage import written_words

SMALLEST_SHARE, FEWEST = 0.1, 20
CAPITALISED = 0.3
"""The share of a word's texts that give it a capital in mid-sentence. Many people type none."""
SAMPLE = 2000


def common_names(texts: Collection[str]) -> list[str]:
    """In lower case: the words that many texts capitalise, and that no written clause has."""
    sample = list(texts)[:SAMPLE]
    uses = Counter(word for text in sample for word in set(re.findall(r"\w+", text.lower())))
    capitals = Counter(word.lower() for text in sample for word in set(re.findall(r"(?<=[a-z,] )[A-Z]\w+", text)))
    fewest = max(FEWEST, SMALLEST_SHARE * len(sample))
    names = [word for word, count in capitals.items() if uses[word] >= fewest and count >= CAPITALISED * uses[word]]
    return sorted(name for name in names if name not in written_words())
