"""The spaCy component `promptaste`, which sets `doc._.triplets`."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import NamedTuple, cast

from spacy.language import Language
from spacy.tokens import Doc, Span

import promptaste

_KEY = "promptaste"


class SpanTriplet(NamedTuple):
    aspect: Span
    opinion: Span
    polarity: str
    score: float


def _triplets(doc: Doc) -> list[SpanTriplet]:
    """Documents hold plain offsets, so that they can be serialised and sent between processes."""

    def span(start: int, end: int) -> Span:
        return cast(Span, doc.char_span(start, end, alignment_mode="expand"))

    stored = doc.user_data.get(_KEY, ())
    return [SpanTriplet(span(*aspect), span(*opinion), polarity, score) for aspect, opinion, polarity, score in stored]


class Component:
    def __init__(self, model: str, threshold: float | None) -> None:
        self.extractor = promptaste.load(model, threshold=threshold)
        Doc.set_extension("triplets", getter=_triplets, force=True)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        docs, again = tee(docs)
        for doc, result in zip(docs, self.extractor.stream(doc.text for doc in again)):
            doc.user_data[_KEY] = [
                ((t.aspect.start, t.aspect.end), (t.opinion.start, t.opinion.end), t.polarity, t.score)
                for t in result.triplets
            ]
            yield doc


@Language.factory("promptaste", default_config={"threshold": None})
def make_component(nlp: Language, name: str, model: str, threshold: float | None) -> Component:
    return Component(model, threshold)
