"""A trained network labels free text, and teaches a student."""

from collections.abc import Iterator, Sequence

import numpy as np

from promptaste.graph.runtime import Runtime, decode_examples
from promptaste.schemas.graph import Edge, Graph, Label
from promptaste.schemas.model import Policy
from promptaste.schemas.triplets import Example

SURE, POSSIBLE = Policy(threshold=0.45), Policy(threshold=0.08)
FAINTEST_EDGE = 0.01
"""A student is told that the edges below this chance are absent."""


def label(runtime: Runtime, sentences: Sequence[Example]) -> Iterator[Example]:
    """What is sure becomes a label. An opinion that is only possible is marked as unsure."""
    for sentence, _, _, (sure, possible) in decode_examples(runtime, sentences, [SURE, POSSIBLE]):
        # An opinion that may have an aspect is no sure remark.
        unnamed = {remark.opinion for remark in possible.remarks}
        labels = [f.model_copy(update={"score": 1.0}) for f in sure.findings if f.aspect or f.opinion in unnamed]
        unsure = {f.opinion: None for f in possible.findings if not any(f.opinion.overlaps(o.opinion) for o in labels)}
        yield sentence.with_findings(labels, unsure=tuple(unsure))


def least_sure(runtime: Runtime, sentences: Sequence[Example], count: int) -> list[Example]:
    """Those whose edges vary most for their length, which is what a teacher's time goes by."""
    if len(sentences) <= count:
        return list(sentences)
    doubts = [(p * (1 - p)).sum() / p.shape[-1] for _, _, p, _ in decode_examples(runtime, sentences, [SURE])]
    return [sentences[i] for i in np.argsort(doubts, kind="stable")[-count:]]


def teach(runtime: Runtime, sentences: Sequence[Example]) -> Iterator[Graph]:
    """Each sentence's graph with the teacher's chance of every edge."""
    for sentence, words, probabilities, (found,) in decode_examples(runtime, sentences, [SURE]):
        edges = tuple(
            Edge(head=i, dependent=j, label=Label(kind), chance=float(probabilities[kind, i, j]))
            for kind, i, j in np.argwhere(probabilities >= FAINTEST_EDGE).tolist()
        )
        example = Example.of(sentence.text, found.findings, stage=sentence.stage)
        yield Graph(example=example, words=tuple(word.form for word in words), edges=edges)
