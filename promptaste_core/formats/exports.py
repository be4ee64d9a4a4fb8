"""A data set's row in the shapes that other trainers take."""

import json
from collections.abc import Callable

from promptaste.formats.quoted import quote
from promptaste.formats.splits import row_id
from promptaste.schemas.endpoint import Message
from promptaste.schemas.triplets import Example, Record
from promptaste.text.words import split_words, word_range

CHAT_TASK = (
    "List the opinions in this sentence of a review, as a JSON array of objects with an aspect, an opinion and a "
    'polarity (POS, NEG or NEU). Copy aspects and opinions from the sentence. An unnamed aspect is "".'
)


class PublishedRow(Example):
    id: str


class TokenRow(Record):
    id: str
    tokens: tuple[str, ...]
    tags: tuple[str, ...]


class ChatRow(Record):
    id: str
    messages: tuple[Message, ...]


def as_row(example: Example) -> PublishedRow:
    return PublishedRow(id=row_id(example.text), **dict(example))


def as_tokens(example: Example) -> TokenRow:
    """BIO tags: ASP for an aspect, and its polarity for an opinion. Of spans that overlap, the first is tagged."""
    words = split_words(example.text)
    tags = ["O"] * len(words)
    spans = [*((f.opinion, f.polarity) for f in example.findings), *((t.aspect, "ASP") for t in example.triplets)]
    for span, kind in spans:
        positions = word_range(words, span)
        if all(tags[i] == "O" for i in positions):
            for i in positions:
                tags[i] = f"{'B' if i == positions.start else 'I'}-{kind}"
    tokens = tuple(example.text[word.start : word.end] for word in words)
    return TokenRow(id=row_id(example.text), tokens=tokens, tags=tuple(tags))


def as_chat(example: Example) -> ChatRow:
    messages = (
        Message(role="system", content=CHAT_TASK),
        Message(role="user", content=example.text),
        Message(role="assistant", content=json.dumps(quote(example), ensure_ascii=False)),
    )
    return ChatRow(id=row_id(example.text), messages=messages)


CONFIGS: dict[str, tuple[type[Record], Callable[[Example], Record]]] = {
    "default": (PublishedRow, as_row),
    "tokens": (TokenRow, as_tokens),
    "chat": (ChatRow, as_chat),
}
