"""A user's labelled texts as training sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

from promptaste.schemas.triplets import Example
from promptaste.text.editing import shifted
from promptaste.text.segmenting import WINDOW, sentence_words


def labelled_sentences(examples: Sequence[Example], drops: Counter[str]) -> Iterator[Example]:
    """The parser reads a sentence at a time, so it cannot learn a triplet that spans two."""
    for example, sentences in zip(examples, sentence_words([example.text for example in examples])):
        kept = 0
        for words in sentences:
            if len(words) <= WINDOW:
                start, end = words[0].start, words[-1].end
                inside = [f for f in example.findings if all(start <= s.start and s.end <= end for s in f.spans)]
                text = example.text[start:end].encode(errors="replace").decode()
                sentence = Example.of(text, (shifted(finding, -start) for finding in inside), stage=example.stage)
                kept += len(sentence.triplets)
                yield sentence
        drops["triplet across sentences, or in too long a one"] += len(example.triplets) - kept
