"""Words in a cell that are not the customer's. They are blanked rather than cut, so that offsets hold."""

import re
from collections import Counter
from collections.abc import Iterable

from promptaste.text.answers import PATTERNS
from promptaste.text.screening import MAX_CHARACTERS

FEWEST_TEXTS = 5
LINE_SHARE, SENTENCE_SHARE, LABEL_SHARE, DETAIL_SHARE = 0.3, 0.6, 0.2, 0.02
"""Of a column's different texts, the share in which each kind of thing must recur to be a template's."""
LINE_WORDS, SENTENCE_WORDS = 3, 7
"""Customers repeat each other's short sentences."""
_SENTENCE_END = re.compile(r"(?<=[.!?\])])\s+|\s*\n\s*")
_LABEL = re.compile(r"(?:^|(?<=[.!?|] )) *([^\W\d][\w '/&-]{1,60}[:?])(?!\d|//)", re.MULTILINE)
_DETAIL = re.compile(r" *[^\W\d][\w '/&-]{1,30}: *[^.!?\n]{1,40}(?:\|[^\n]*)?\s*")
_GARBLED_EMOJI = re.compile(
    r"\u00f0[\u0178\x9f][^\x00-\x7f]{0,2}|\u00ef\u00b8\x8f?|\u00e2[\u00ad\x9d\u0153\u02dc][^\x00-\x7f]?"
)


class Boilerplate:
    """That of any file, and what a sample of one column's texts shows to be its template."""

    def __init__(self, sample: Iterable[str]) -> None:
        # A template stands beside words that vary, so texts that differ only in their numbers count as one.
        texts = {re.sub(r"\d+", "", text): text for text in sample if len(text) <= MAX_CHARACTERS}.values()
        lines = [[line.strip() for line in text.strip().splitlines()] for text in texts if "\n" in text.strip()]
        ends = [(parts[0], parts[-1]) for text in texts if len(parts := _SENTENCE_END.split(text.strip())) > 1]

        def recurring(found: Iterable[Iterable[str]], share: float, fewest: int = FEWEST_TEXTS) -> list[str]:
            counts = Counter(each for own in found for each in set(own))
            return sorted(each for each, count in counts.items() if count >= max(fewest, share * len(texts)))

        self.phrases = [line for line in recurring(lines, LINE_SHARE) if len(line.split()) >= LINE_WORDS]
        self.phrases += [end for end in recurring(ends, SENTENCE_SHARE) if len(end.split()) >= SENTENCE_WORDS]
        self._labels = set(recurring(map(_LABEL.findall, texts), LABEL_SHARE, 3))
        # A site's detail has a few fixed values, where a customer's "Food: ..." goes on in their own words.
        details = recurring(([line for line in own[1:] if _is_detail(line)] for own in lines), DETAIL_SHARE, 2)
        self._details = {line.partition(":")[0] for line in details}

    def blanked(self, text: str) -> str:
        if len(text) > MAX_CHARACTERS:  # It is never read.
            return text
        for phrase in self.phrases:
            text = text.replace(phrase, _blank(phrase))
        if not text.isascii():
            text = _GARBLED_EMOJI.sub(lambda match: _blank(match[0]), text)
        text = PATTERNS["boilerplate"].sub(lambda match: _blank(match[0]), text)
        if self._details and "\n" in text:
            text = self._without_details(text)
        return _LABEL.sub(self._without_label, text) if ":" in text or self._labels else text

    def _without_label(self, match: re.Match[str]) -> str:
        is_label = match[1] in self._labels or PATTERNS["label"].fullmatch(match[1])
        return _blank(match[0]) if is_label else match[0]

    def _without_details(self, text: str) -> str:
        """They come in a block under the review, and one known line gives the whole block away."""
        lines = text.splitlines(keepends=True)
        start = len(lines)
        while start and (_is_detail(lines[start - 1]) or not lines[start - 1].strip()):
            start -= 1
        if self._details.isdisjoint(line.strip().partition(":")[0] for line in lines[start:]):
            return text
        return "".join(lines[:start]) + _blank("".join(lines[start:]))


def _is_detail(line: str) -> bool:
    return bool(_DETAIL.fullmatch(line)) and not PATTERNS["label"].match(line.strip())


def _blank(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)
