"""Free text as rows of a data set."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator

from promptaste.schemas.triplets import Example
from promptaste.text.words import WINDOW, split_sentences


def sentences_of(texts: Iterable[str], stage: str, drops: Counter[str]) -> Iterator[Example]:
    """The sentences that the parser can read at once, without labels."""
    for text in texts:
        for words in split_sentences(text):
            if len(words) > WINDOW:
                drops["too long"] += 1
            elif not any(word.form.isalpha() for word in words):
                drops["no words"] += 1
            else:
                yield Example(text=text[words[0].start : words[-1].end].encode(errors="replace").decode(), stage=stage)


def distinct(examples: Iterable[Example], drops: Counter[str]) -> Iterator[Example]:
    seen = set()
    for example in examples:
        key = hashlib.sha256(example.text.encode()).digest()[:8]
        if key in seen:
            drops["duplicate"] += 1
        else:
            seen.add(key)
            yield example
