"""The spaCy component `promptaste`, which sets `doc._.triplets` and `doc._.remarks`."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import NamedTuple, cast

from spacy.language import Language
from spacy.tokens import Doc, Span

import promptaste

_TRIPLETS, _REMARKS = "promptaste", "promptaste.remarks"


class SpanTriplet(NamedTuple):
    aspect: Span
    opinion: Span
    polarity: str
    score: float


class SpanRemark(NamedTuple):
    opinion: Span
    polarity: str
    score: float


def _span(doc: Doc, offsets: tuple[int, int]) -> Span:
    """Documents hold plain offsets, so that they can be serialised and sent between processes."""
    return cast(Span, doc.char_span(*offsets, alignment_mode="expand"))


def _triplets(doc: Doc) -> list[SpanTriplet]:
    stored = doc.user_data.get(_TRIPLETS, ())
    return [SpanTriplet(_span(doc, aspect), _span(doc, opinion), *rest) for aspect, opinion, *rest in stored]


def _remarks(doc: Doc) -> list[SpanRemark]:
    return [SpanRemark(_span(doc, opinion), *rest) for opinion, *rest in doc.user_data.get(_REMARKS, ())]


class Component:
    def __init__(self, model: str, threshold: float | None) -> None:
        self.extractor = promptaste.load(model, threshold=threshold)
        Doc.set_extension("triplets", getter=_triplets, force=True)
        Doc.set_extension("remarks", getter=_remarks, force=True)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        docs, again = tee(docs)
        for doc, result in zip(docs, self.extractor.stream(doc.text for doc in again)):
            for key, findings in ((_TRIPLETS, result.triplets), (_REMARKS, result.remarks)):
                doc.user_data[key] = [(*((s.start, s.end) for s in f.spans), f.polarity, f.score) for f in findings]
            yield doc


@Language.factory("promptaste", default_config={"threshold": None})
def make_component(nlp: Language, name: str, model: str, threshold: float | None) -> Component:
    return Component(model, threshold)
