"""Seeded samples of a review file, in constant memory."""

import heapq
from collections import Counter

from promptaste import seeds
from promptaste.reviews.reader import ReviewTable
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import Example
from promptaste.text.identifying import segment
from promptaste.text.language import ENGLISH
from promptaste.text.screening import screen
from promptaste.text.sentences import sentences_of


def sample_texts(file: ReviewTable, size: int, seed: int) -> list[tuple[int, str]]:
    """Texts with their row numbers, in random order. What a model would find in them plays no part."""
    reviews = (review for review in file if not review.repeat)
    texts = ((review.row, text) for review in reviews for text in review.texts.values() if not screen(text))
    sample = heapq.nsmallest(size, texts, key=lambda pair: seeds.derive(seed, *pair))
    if not sample:
        raise PromptasteError(f"{file.source} has no text in {' or '.join(map(repr, file.text_columns))}.")
    return sample


def sample_sentences(file: ReviewTable, size: int, seed: int, drops: Counter[str]) -> list[Example]:
    texts = [text for _, text in sample_texts(file, size, seed)]
    sampled: list[Example] = []
    for text, sentences in zip(texts, segment(texts).sentences):
        if len(sampled) >= size:
            break
        if english := [text[start:end] for start, end, language in sentences if language == ENGLISH.code]:
            sampled += sentences_of(english, "reviews", drops)
        else:
            drops["not English"] += 1
    return sampled[:size]
