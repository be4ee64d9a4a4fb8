"""Graph annotation (paper, section 4.1): triplets to edges between head words."""

from collections import Counter
from collections.abc import Sequence

from promptaste.schemas.graph import ANCHORS, Edge, Graph, Label
from promptaste.schemas.triplets import POLARITIES, Example, Span
from promptaste.text import syntax
from promptaste.text.english import is_grammatical, is_negator
from promptaste.text.words import Word, split_words, word_range


def annotate_graphs(examples: Sequence[Example], pipeline: str, drops: Counter[str]) -> list[Graph]:
    """With no `pipeline` to parse it, an aspect's head is its last word, and an opinion's its first telling one."""
    sentences = [split_words(example.text) for example in examples]
    parsed = _parsed_depths(examples, sentences, pipeline) if pipeline else {}
    return [
        to_graph(example, words, parsed.get(i) or _plain_depths(example, words), drops)
        for i, (example, words) in enumerate(zip(examples, sentences))
        if words
    ]


def _plain_depths(example: Example, words: Sequence[Word]) -> list[int]:
    """The last word of "rolled her eyes" is a poor head, and so is the first of "was not clean"."""
    depths = list(range(len(words), 0, -1))
    for finding in example.findings:
        for i in word_range(words, finding.opinion):
            depths[i] = 1 if is_grammatical(words[i].form) or is_negator(words[i].form) else 0
    return depths


def _parsed_depths(examples: Sequence[Example], sentences: Sequence[list[Word]], pipeline: str) -> dict[int, list[int]]:
    # A one-word span is its own head, so most sentences need no parse.
    phrasal = [
        i
        for i, (example, words) in enumerate(zip(examples, sentences))
        if any(len(word_range(words, span)) > 1 for span in example.spans)
    ]
    docs = syntax.parse(pipeline, (sentences[i] for i in phrasal)) if phrasal else ()
    return {i: [sum(1 for _ in token.ancestors) for token in doc] for i, doc in zip(phrasal, docs)}


def to_graph(example: Example, words: Sequence[Word], depths: Sequence[int], drops: Counter[str]) -> Graph:
    """A span's head is its shallowest word, the leftmost on a tie. A head that is its own boundary needs no edge."""
    boundaries: dict[tuple[int, int], Label] = {}
    relations: dict[tuple[int, int], Label] = {}

    def head_of(span: Span) -> int:
        positions = word_range(words, span)
        head = min(positions, key=depths.__getitem__)
        for boundary, label in ((positions[0], Label.LEFT), (positions[-1], Label.RIGHT)):
            if boundary != head:
                boundaries[ANCHORS + head, ANCHORS + boundary] = label
        return ANCHORS + head

    for finding in example.findings:
        if not all(word_range(words, span) for span in finding.spans):
            drops["span without a word"] += 1
            continue
        *aspects, opinion = map(head_of, finding.spans)
        if opinion in aspects:
            drops["aspect and opinion share a head"] += 1
            continue
        relations[POLARITIES.index(finding.polarity), opinion] = Label.POLARITY
        relations |= {(opinion, aspect): Label.VIEW_ON for aspect in aspects}
    return Graph(
        example=example,
        words=tuple(word.form for word in words),
        edges=tuple(Edge(head=i, dependent=j, label=label) for (i, j), label in (boundaries | relations).items()),
        unsure=tuple(ANCHORS + i for span in example.unsure for i in word_range(words, span)),
    )
