"""Edge probabilities back to triplets and remarks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from promptaste.graph.chances import Chances
from promptaste.graph.leaning import Leaning, with_odds
from promptaste.ragged import bounds_of, lengths_of
from promptaste.schemas.graph import NEGATIVE, POSITIVE, Label
from promptaste.schemas.triplets import POLARITIES, Labelled, Remark, Span, Triplet
from promptaste.text.english import word_list
from promptaste.text.table import Runs, Words
from promptaste.text.words import Word

BOUNDARY = 0.3
"""Several words share the chance of being a span's boundary, so the likeliest needs less than half of it."""
ROUNDING = 1e-4
"""Scores have four decimals, so one that is a little under the threshold can reach it."""
_SPANS = TypeAdapter(list[Span])
_BY_SCORE, _BY_PLACE = attrgetter("score"), attrgetter("aspect.start", "opinion.start")


class Batch(NamedTuple):
    """Texts as the parser reads them."""

    texts: Sequence[str]
    words: Words
    windows: Runs
    owned: Runs
    """For each window, the words whose opinions it answers for."""


def decode_sentences(
    texts: Sequence[str], sentences: Sequence[Sequence[Word]], probabilities: Sequence[np.ndarray], threshold: float
) -> list[Labelled]:
    """Texts that were each read whole."""
    bounds = bounds_of(lengths_of(sentences))
    whole = Runs(np.arange(len(texts)), bounds[:-1], bounds[1:])
    batch = Batch(texts, Words.of([word for words in sentences for word in words]), whole, whole)
    found = zip(texts, *decode_batch(batch, probabilities, threshold, Leaning()))
    return [Labelled(text=text, triplets=triplets, remarks=remarks) for text, triplets, remarks in found]


def decode_batch(
    batch: Batch, probabilities: Sequence[np.ndarray], threshold: float, leaning: Leaning
) -> tuple[list[tuple[Triplet, ...]], list[tuple[Remark, ...]]]:
    """Each text's triplets, and each text's remarks, that reach `threshold`.

    A window's `probabilities` are `[labels, nodes, nodes]`: the chance that an edge exists and has that label. A
    triplet's score is the chance of its view-on edge, lowered by any doubt about the polarity and the spans. An opinion
    with no such triplet is a remark, scored by its polarity edge, and `leaning` changes the odds of both.
    """
    triplets: list[tuple[Triplet, ...]] = [()] * len(batch.texts)
    remarks: list[tuple[Remark, ...]] = [()] * len(batch.texts)
    if not probabilities:
        return triplets, remarks
    graph = _Graph(batch, Chances(batch.windows, probabilities), threshold, leaning)
    text_of, opinions = batch.windows.texts.tolist(), defaultdict(list)
    for window, rivals in graph.triplets().items():
        kept = without_overlaps(rivals) if len(rivals) > 1 else rivals
        triplets[text_of[window]] += tuple(kept)
        opinions[window] = [triplet.opinion for triplet in kept]
    found: list[tuple[int, int, Remark]] = []
    for window, opinion, polarity, score in sorted(graph.remarks(), key=lambda remark: -remark[-1]):
        if not any(map(opinion.overlaps, opinions[window])):
            opinions[window].append(opinion)
            found.append((window, opinion.start, Remark(opinion=opinion, polarity=POLARITIES[polarity], score=score)))
    for window, _, remark in sorted(found):
        remarks[text_of[window]] += (remark,)
    return triplets, remarks


class _Graph:
    """The edges that are likely enough to matter, between heads: the words at their ends, each with its span."""

    def __init__(self, batch: Batch, chances: Chances, threshold: float, leaning: Leaning) -> None:
        self.threshold, self.complaint_odds = threshold, leaning.complaint_odds
        self.praise_odds = leaning.praise_odds(batch.owned, chances)
        lowest = with_odds(threshold - ROUNDING, 1 / max(self.complaint_odds, 1))
        window, label, source, target, chance = chances.at_least(lowest)
        opinion = np.where(label == Label.POLARITY, target, source)
        owned = (batch.owned.firsts[window] <= opinion) & (opinion < batch.owned.stops[window])
        views = owned & (label == Label.VIEW_ON) & (chance >= threshold) & (source != target)
        polar = owned & (label == Label.POLARITY) & (source < 0)

        size = len(batch.words.forms)
        ends = [window[rows] * size + word[rows] for rows, word in ((views, source), (views, target), (polar, target))]
        heads = np.unique(np.concatenate(ends))
        self.opinions, self.aspects, self.judged = (heads.searchsorted(end) for end in ends)
        self.view_chances = chance[views].astype(float)
        self.windows, words = np.divmod(heads, size)
        self.polarities = chances.polarities(self.windows, words)
        self.spans, self.sureness = _spans(batch, chances, self.windows, words)

    def triplets(self) -> dict[int, list[Triplet]]:
        """By window."""
        chances = self.polarities[:, self.opinions]
        agreed = chances.max(0) / np.where(chances.any(0), chances.sum(0), 1)
        # A span that is a word off still tells the reader most of it, so that doubt counts half.
        scores = self.view_chances * agreed * np.sqrt(self.sureness[self.opinions] * self.sureness[self.aspects])
        windows, polarities = self.windows[self.opinions], chances.argmax(0)
        scores = self._in_tone(windows, polarities, scores)
        spans, found = self.spans, defaultdict(list)
        for window, i, j, polarity, score in _rows(windows, self.opinions, self.aspects, polarities, scores):
            if score >= self.threshold and _says_something(spans[i]) and not spans[i].overlaps(spans[j]):
                triplet = Triplet(aspect=spans[j], opinion=spans[i], polarity=POLARITIES[polarity], score=score)
                found[window].append(triplet)
        return found

    def remarks(self) -> Iterator[tuple[int, Span, int, float]]:
        """Each one's window, opinion, polarity and score. Most are a triplet's opinion, and never become a record."""
        heads = np.unique(self.judged)
        polarities, scores = self.polarities[:, heads].argmax(0), self.polarities[:, heads].max(0).astype(float)
        scores = np.where(polarities == NEGATIVE, with_odds(scores, self.complaint_odds), scores)
        scores = self._in_tone(self.windows[heads], polarities, scores)
        for window, i, polarity, score in _rows(self.windows[heads], heads, polarities, scores):
            if score >= self.threshold and _says_something(self.spans[i]):
                yield window, self.spans[i], polarity, score

    def _in_tone(self, windows: np.ndarray, polarities: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The final scores."""
        scores = np.where(polarities == POSITIVE, with_odds(scores, self.praise_odds[windows]), scores)
        return np.minimum(scores.round(4), 1.0)


def _spans(batch: Batch, chances: Chances, windows: np.ndarray, heads: np.ndarray) -> tuple[list[Span], np.ndarray]:
    """Each head's span, and the chance that both its boundaries are right."""
    first, left = chances.likeliest(windows, Label.LEFT, heads)
    last, right = chances.likeliest(windows, Label.RIGHT, heads)
    # "Not" is never the whole opinion, so some word after it must end the span.
    goes_on = (right > BOUNDARY) | ((right > 0) & _among(batch.words, heads, word_list("plain_negators")))
    first, left = np.where(left > BOUNDARY, first, heads), np.where(left > BOUNDARY, left, 1 - left)
    last, right = np.where(goes_on, last, heads), np.where(goes_on, np.maximum(right, BOUNDARY), 1 - right)
    # Half of "wasn't" is no word to show.
    first = np.where(_among(batch.words, first, {"n't"}) & (first > batch.windows.firsts[windows]), first - 1, first)
    places = _rows(batch.windows.texts[windows], batch.words.starts[first], batch.words.ends[last])
    spans = ({"text": batch.texts[text][start:end], "start": start, "end": end} for text, start, end in places)
    return _SPANS.validate_python(spans), left * right


def _among(words: Words, chosen: np.ndarray, listed: frozenset[str] | set[str]) -> np.ndarray:
    forms = words.forms
    return np.array([forms[i].lower() in listed for i in chosen.tolist()], bool)


def _rows(*columns: np.ndarray) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.tolist() for column in columns))


def _says_something(opinion: Span) -> bool:
    return opinion.text.lower() not in word_list("auxiliaries")


def without_overlaps(triplets: Iterable[Triplet]) -> list[Triplet]:
    """The best of each set of rival readings, in the order of the text."""
    kept: list[Triplet] = []
    for triplet in sorted(triplets, key=_BY_SCORE, reverse=True):
        if not any(map(triplet.overlaps, kept)):
            kept.append(triplet)
    return sorted(kept, key=_BY_PLACE)
