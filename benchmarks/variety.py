"""How varied a data set is beside real reviews: python benchmarks/variety.py DATA.parquet REVIEWS"""

import random
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

from promptaste.reviews.reader import ReviewTable
from promptaste.reviews.sampling import sample_sentences
from promptaste.schemas.arrow import read_rows
from promptaste.schemas.triplets import Example
from promptaste.text.words import lower_words

WORDS = 10_000
"""Both shares fall as a text grows, so samples are of one size."""


def variety(examples: list[Example]) -> str:
    words: list[str] = []
    pairs: list[tuple[str, str]] = []
    for example in random.Random(0).sample(examples, len(examples)):
        sentence = [word for word in lower_words(example.text) if word[0].isalnum()]
        words += sentence
        pairs += pairwise(sentence)
    if len(pairs) < WORDS:
        sys.exit(f"Too little text: {len(pairs):,} word pairs, where {WORDS:,} are needed.")
    return f"{len(set(words[:WORDS])):,} distinct words, {len(set(pairs[:WORDS])):,} distinct word pairs"


if __name__ == "__main__":
    data, reviews = map(Path, sys.argv[1:])
    print(f"Data set, per {WORDS:,}: {variety(list(read_rows(data, Example)))}")
    print(f"Reviews, per {WORDS:,}: {variety(sample_sentences(ReviewTable(reviews, ()), 3000, 0, Counter()))}")
