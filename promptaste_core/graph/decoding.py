"""Edge probabilities back to opinions and the aspects that they may be about, with the network's own chances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from promptaste.graph.chances import Chances
from promptaste.ragged import bounds_of, lengths_of
from promptaste.schemas.graph import Label
from promptaste.schemas.triplets import Span
from promptaste.text.english import word_list
from promptaste.text.segmenting import Runs, Words
from promptaste.text.words import NEGATION, Word, is_clitic

BOUNDARY = 0.3
"""Several words share the chance of being a span's boundary, so the likeliest needs less than half of it."""
_SPANS = TypeAdapter(list[Span])


class Batch(NamedTuple):
    """Texts as the parser reads them."""

    texts: Sequence[str]
    words: Words
    windows: Runs
    owned: Runs
    """For each window, the words whose opinions it answers for."""

    @classmethod
    def of_sentences(cls, texts: Sequence[str], sentences: Sequence[Sequence[Word]]) -> "Batch":
        """Texts that are each read whole."""
        bounds = bounds_of(lengths_of(sentences))
        whole = Runs(np.arange(len(texts)), bounds[:-1], bounds[1:])
        words = [word for sentence in sentences for word in sentence]
        starts, ends = np.array([(word.start, word.end) for word in words], np.int64).reshape(-1, 2).T
        return cls(texts, Words(tuple(word.form for word in words), starts, ends), whole, whole)


class Candidates(NamedTuple):
    """Raw findings. A *head* is the word that stands for a span, and a *link* joins an opinion to an aspect."""

    spans: list[Span]
    """This and the next two have an item for each head."""
    windows: np.ndarray
    words: np.ndarray
    opinions: np.ndarray
    """The heads that may be opinions."""
    links: np.ndarray
    """`[links, 2]`: the heads of an opinion and an aspect."""
    link_chances: np.ndarray
    """That of the view-on edge, lowered by any doubt about the polarity and the spans."""


def decode(batch: Batch, chances: Chances, opinions: tuple[np.ndarray, np.ndarray], lowest: float) -> Candidates:
    """The `opinions`, given by window and word, and whatever has a view-on edge of the chance `lowest`."""
    window, label, source, target, chance = chances.at_least(lowest)
    owned = (batch.owned.firsts[window] <= source) & (source < batch.owned.stops[window])
    views = owned & (label == Label.VIEW_ON) & (source != target)

    size = len(batch.words.forms)
    ends = [
        window[views] * size + source[views],
        window[views] * size + target[views],
        opinions[0] * size + opinions[1],
    ]
    heads = np.unique(np.concatenate(ends))
    viewing, viewed, judged = (heads.searchsorted(end) for end in ends)
    windows, words = np.divmod(heads, size)
    spans, sureness, says_something = _spans(batch, chances, windows, words)

    polarities = chances.polarities(windows, words)
    agreed = polarities.max(0) / np.where(polarities.any(0), polarities.sum(0), 1)
    # A span that is a word off still tells the reader most of it, so that doubt counts half.
    link_chances = chance[views].astype(float) * agreed[viewing] * np.sqrt(sureness[viewing] * sureness[viewed])
    judged = np.union1d(judged, viewing)
    links = np.column_stack([viewing, viewed])
    return Candidates(spans, windows, words, judged[says_something[judged]], links, link_chances)


def _spans(
    batch: Batch, chances: Chances, windows: np.ndarray, heads: np.ndarray
) -> tuple[list[Span], np.ndarray, np.ndarray]:
    """Each head's span, the chance that both its boundaries are right, and whether it is more than "was" or "did"."""

    def forms_at(places: np.ndarray) -> list[str]:
        return [batch.words.forms[place].lower() for place in places.tolist()]

    def among(places: np.ndarray, listed: frozenset[str] | set[str]) -> np.ndarray:
        return np.array([form in listed for form in forms_at(places)], bool)

    first, left = chances.likeliest(windows, Label.LEFT, heads)
    last, right = chances.likeliest(windows, Label.RIGHT, heads)
    # "Not" is never the whole opinion, so some word after it must end the span.
    goes_on = (right > BOUNDARY) | ((right > 0) & among(heads, word_list("plain_negators")))
    first, left = np.where(left > BOUNDARY, first, heads), np.where(left > BOUNDARY, left, 1 - left)
    last, right = np.where(goes_on, last, heads), np.where(goes_on, np.maximum(right, BOUNDARY), 1 - right)
    says_something = (first < last) | ~among(heads, word_list("auxiliaries"))

    # Half of "can't" is no word to show.
    texts, firsts, stops = batch.windows.take(windows)
    first = np.where(np.array(list(map(is_clitic, forms_at(first))), bool), np.maximum(first - 1, firsts), first)
    after = np.minimum(last + 1, stops - 1)
    last = np.where(among(after, {NEGATION}), after, last)
    places = zip(texts.tolist(), batch.words.starts[first].tolist(), batch.words.ends[last].tolist())
    spans = ({"text": batch.texts[text][start:end], "start": start, "end": end} for text, start, end in places)
    return _SPANS.validate_python(spans), left * right, says_something
