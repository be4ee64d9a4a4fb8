"""Seeded samples of a review file, in constant memory."""

import heapq
from collections import Counter

from promptaste import seeds
from promptaste.extraction.screening import screen
from promptaste.reviews.reader import ReviewFile
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import Example
from promptaste.text.language import english_sentences
from promptaste.text.sentences import sentences_of


def sample_texts(file: ReviewFile, size: int, seed: int) -> list[tuple[int, str]]:
    """Texts with their row numbers, in random order. What a model would find in them plays no part."""
    reviews = (review for review in file if not review.repeat)
    texts = ((review.row, text) for review in reviews for text in review.texts.values() if not screen(text))
    sample = heapq.nsmallest(size, texts, key=lambda pair: seeds.derive(seed, *pair))
    if not sample:
        raise PromptasteError(f"{file.path} has no text in {' or '.join(map(repr, file.text_columns))}.")
    return sample


def sample_sentences(file: ReviewFile, size: int, seed: int, drops: Counter[str]) -> list[Example]:
    sentences: list[Example] = []
    for _, text in sample_texts(file, size, seed):
        if len(sentences) >= size:
            break
        if english := english_sentences(text):
            sentences += sentences_of((text[words[0].start : words[-1].end] for words in english), "reviews", drops)
        else:
            drops["not English"] += 1
    return sentences[:size]
