"""An OpenAI-compatible server as a recipe names it, and what is asked of it."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, NonNegativeInt, PositiveFloat, PositiveInt

from promptaste.schemas.triplets import Record

RESERVED_OPTIONS = frozenset({"model", "messages", "stream", "n"})


def _plain_url(url: str) -> str:
    parts = urlsplit(url)
    if "@" in url or parts.query or parts.fragment:
        raise ValueError("it must hold no password or query, as it is stored. Put a key in the environment")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.isprintable():
        raise ValueError("expected a URL such as http://localhost:11434/v1")
    return url.rstrip("/")


def _variable_name(name: str) -> str:
    if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("expected the name of an environment variable, such as OPENAI_API_KEY, and never the key")
    return name


def _own_options(options: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if reserved := RESERVED_OPTIONS & set(options):
        raise ValueError(f"{min(reserved)} cannot be set here")
    return options


Options = Annotated[dict[str, JsonValue], AfterValidator(_own_options)]


class EndpointSettings(Record):
    url: Annotated[str, AfterValidator(_plain_url)]
    model: Annotated[str, Field(min_length=1)]
    key_variable: Annotated[str, AfterValidator(_variable_name)] = ""
    """The environment variable that holds the key. With none, no key is sent."""
    options: Options = Field(default={"max_tokens": 2000})
    """Added to the body of each request."""
    max_requests: NonNegativeInt = 300
    """The most that one run sends for a domain, retries included."""
    side_by_side: Annotated[int, Field(ge=1, le=256)] = 4
    timeout: PositiveFloat = 300
    retries: NonNegativeInt = 5


class WriterSettings(EndpointSettings):
    reviews: PositiveInt = 400
    reviews_per_request: PositiveInt = 4


class LabellerSettings(EndpointSettings):
    options: Options = Field(default={"max_tokens": 2000, "temperature": 0})
    sentences_per_request: PositiveInt = 20


class NamerSettings(EndpointSettings):
    options: Options = Field(default={"max_tokens": 2000, "temperature": 0})
    max_requests: Annotated[int, Field(ge=0, le=20)] = 20


class Message(Record):
    role: Literal["system", "user", "assistant"]
    content: str


class Request(Record):
    messages: tuple[Message, ...]
    reply_schema: dict[str, JsonValue]
    draw: int = 0
    """Tells apart requests that read the same and should each get a reply of their own. It is not sent."""


class Reply(Record):
    content: str
    cut: bool = False
    """The server stopped it at its limit of tokens."""
    refused: bool = False
    """A content filter, or the model itself, would not answer."""


REFUSED = Reply(content="", refused=True)
