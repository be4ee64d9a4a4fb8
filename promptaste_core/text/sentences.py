"""Free text as rows of a data set."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from promptaste.schemas.triplets import Example
from promptaste.text.segmenting import WINDOW, sentence_words


def sentences_of(texts: Sequence[str], stage: str, drops: Counter[str]) -> Iterator[Example]:
    """The sentences that the parser can read at once, without labels."""
    for text, sentences in zip(texts, sentence_words(texts)):
        for words in sentences:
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
