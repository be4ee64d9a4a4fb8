"""The syntax of kernel patterns, as docs/recipes.md gives it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from promptaste.schemas.errors import PromptasteError

_TOKEN = re.compile(r"\\.|\{[^{}]*\}|/[/~=]|[^\\{}()|\[\]<>/]+|.", re.DOTALL)
_BRACKETS: dict[str, tuple["Kind", str]] = {"(": ("choice", ")"), "[": ("opinion", "]"), "<": ("aspect", ">")}

Kind = Literal["text", "slot", "choice", "opinion", "aspect", "group"]


class Node(NamedTuple):
    kind: Kind
    text: str = ""
    options: tuple[tuple["Node", ...], ...] = ()


@cache
def parse(pattern: str) -> Node:
    return Node("choice", options=_options(iter(_TOKEN.findall(pattern)), None, pattern))


def _options(tokens: Iterator[str], closer: str | None, pattern: str) -> tuple[tuple[Node, ...], ...]:
    options: list[list[Node]] = [[]]
    for token in tokens:
        if token == closer:
            break
        if token == "|":
            options.append([])
        elif token in _BRACKETS:
            kind, end = _BRACKETS[token]
            options[-1].append(Node(kind, options=_options(tokens, end, pattern)))
        elif token in (")", "]", ">", "{", "}"):
            raise PromptasteError(f"The pattern {pattern!r} has an unmatched {token!r}.")
        elif token in ("//", "/~", "/="):
            options[-1].append(Node("group", token))
        elif token.startswith("{"):
            options[-1].append(Node("slot", token[1:-1]))
        else:
            options[-1].append(Node("text", token.removeprefix("\\")))
    else:
        if closer:
            raise PromptasteError(f"The pattern {pattern!r} lacks a closing {closer!r}.")
    return tuple(map(tuple, options))


def slots(node: Node) -> Iterator[str]:
    """The names that a pattern asks for."""
    if node.kind == "slot" and "/" not in node.text:
        yield node.text.removeprefix("~")
    for option in node.options:
        for child in option:
            yield from slots(child)
