"""What a function makes of each of many short strings, most of which it has seen before."""

from collections.abc import Callable, Iterable, Sequence
from itertools import filterfalse

REMEMBERED_CHARACTERS = 1_000_000


class Memo[Value]:
    """A known string costs one look-up and no call. Threads can share a memo, and a full one starts afresh."""

    def __init__(self, compute: Callable[[list[str]], Iterable[Value]]) -> None:
        self._compute = compute
        self._known: dict[str, Value] = {}
        self._characters = 0

    def __call__(self, strings: Sequence[str]) -> list[Value]:
        known = self._known
        if new := list(set(filterfalse(known.__contains__, strings))):
            known.update(list(zip(new, self._compute(new))))
            self._characters += sum(map(len, new))
            if self._characters > REMEMBERED_CHARACTERS:
                self._known, self._characters = {}, 0
        return list(map(known.__getitem__, strings))
