"""Which fillings of a mask are words worth keeping."""

from collections import Counter
from collections.abc import Sequence

from promptaste.lm.masked import MaskedLM
from promptaste.text.english import singular, word_list


class SpanFilter:
    """Passes each acceptable text once, and counts the others by reason."""

    def __init__(self, lm: MaskedLM, drops: Counter[str]) -> None:
        self.lm = lm
        self.drops = drops
        self._seen: set[str] = set()

    def text_of(self, tokens: Sequence[int]) -> str | None:
        raw = "".join(self.lm.pieces[token] for token in tokens).lower()
        if reason := self._fault(raw):
            self.drops[reason] += 1
            return None
        self._seen.add(raw)
        return raw.strip()

    def _fault(self, raw: str) -> str | None:
        words = raw.split()
        if not words or not all(word.isalpha() and word.isascii() for word in words):
            return "not a word"
        if not raw.startswith(" ") or any(len(word) == 1 for word in words):
            return "sub-word fragment"
        if word_list("pronouns").intersection(words):
            return "pronoun"
        if word_list("function_words").intersection(words):
            return "function word"
        if raw in self._seen or len({singular(word) for word in words}) < len(words):
            return "duplicate"
        return None
