"""Where a rollback leads, worked out from the moves of a domain's `current`."""

from collections.abc import Iterable

from promptaste.schemas.remote import Pointer


def succession(moves: Iterable[Pointer]) -> list[int]:
    """The versions that have been current, ending in the one that is, without those that were rolled back from."""
    numbers: list[int] = []
    for move in moves:
        if move.number in numbers and move.by_build:
            numbers.remove(move.number)
        elif move.number in numbers:
            numbers = numbers[: numbers.index(move.number)]
        numbers.append(move.number)
    return numbers
