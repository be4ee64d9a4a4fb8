"""A user's labelled texts as training sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator

from promptaste.schemas.triplets import Example
from promptaste.text.words import WINDOW, split_sentences


def labelled_sentences(examples: Iterable[Example], drops: Counter[str]) -> Iterator[Example]:
    """The parser reads a sentence at a time, so it cannot learn a triplet that spans two."""
    for example in examples:
        kept = 0
        for words in split_sentences(example.text):
            start, end = words[0].start, words[-1].end
            inside = [
                t.shifted(-start)
                for t in example.triplets
                if start <= min(t.aspect.start, t.opinion.start) and max(t.aspect.end, t.opinion.end) <= end
            ]
            if len(words) <= WINDOW:
                kept += len(inside)
                text = example.text[start:end].encode(errors="replace").decode()
                remarks = [
                    r.shifted(-start) for r in example.remarks if start <= r.opinion.start < r.opinion.end <= end
                ]
                yield Example(text=text, triplets=tuple(inside), remarks=tuple(remarks), stage=example.stage)
        drops["triplet across sentences, or in too long a one"] += len(example.triplets) - kept
