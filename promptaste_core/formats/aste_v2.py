"""The ASTE-V2 line format: `sentence####[([aspect words], [opinion words], 'POS')]`."""

import ast
import re

from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import NO_ASPECT, POLARITIES, Example, Finding, Span
from promptaste.text.words import split_words, word_range

IMPLICIT = [-1]


def parse_lines(text: str, source: str) -> list[Example]:
    """DMASTE's variant reads too: spans as `[first, last]`, a third field, and implicit aspects, which make remarks."""
    examples = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if line.strip():
            try:
                examples.append(_parse(line))
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
                raise PromptasteError(
                    f"{source}, line {number}: {error.args[0] if error.args else 'unreadable'}. "
                    "Expected: sentence####[([aspect words], [opinion words], 'POS')]"
                ) from None
    return examples


def _parse(line: str) -> Example:
    fields = re.fullmatch(r"(.*)####\s*(\[.*\])\s*(?:####.*)?", line)
    if not fields:
        raise ValueError("no list of triplets after ####")
    text = fields[1]
    words = list(re.finditer(r"\S+", text))

    def span(positions: list[int]) -> Span:
        if not positions or not all(isinstance(i, int) and 0 <= i < len(words) for i in positions):
            raise ValueError(f"{positions} does not name words of a sentence of {len(words)}")
        return Span.of(text, words[min(positions)].start(), words[max(positions)].end())

    findings = []
    for aspect, opinion, polarity in ast.literal_eval(fields[2]):
        if str(polarity).upper() not in POLARITIES:
            raise ValueError(f"the polarity {polarity!r} is none of {', '.join(POLARITIES)}")
        if opinion != IMPLICIT:
            named = NO_ASPECT if aspect == IMPLICIT else span(aspect)
            findings.append(Finding(aspect=named, opinion=span(opinion), polarity=polarity.upper()))
    return Example.of(text, findings, stage="labels")


def format_line(example: Example) -> str:
    """The format has no remarks."""
    words = split_words(example.text)
    triplets = [
        (list(word_range(words, t.aspect)), list(word_range(words, t.opinion)), t.polarity) for t in example.triplets
    ]
    return f"{' '.join(word.form for word in words)}####{triplets}"
