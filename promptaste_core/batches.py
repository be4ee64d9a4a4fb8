"""Cutting work into batches."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence


def filled[Item](items: Iterable[Item], size_of: Callable[[Item], int], size: int) -> Iterator[list[Item]]:
    """Runs of items, each of which ends once it has reached `size`."""
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size_of(item)
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def of_size[Item](items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    return filled(items, lambda _: 1, size)


def of_equal_length(lengths: Sequence[int], tokens: int, kinds: Sequence[Hashable] = ()) -> Iterator[list[int]]:
    """Indices of equal length, and of one kind, which need no padding: one, or as many as fit `tokens`."""
    alike = defaultdict(list)
    for index, key in enumerate(zip(lengths, kinds or lengths)):
        alike[key].append(index)
    for (length, _), indices in alike.items():
        size = max(tokens // length, 1)
        yield from (indices[start : start + size] for start in range(0, len(indices), size))


def of_similar_length(lengths: Sequence[int], order: Iterable[int], tokens: int) -> Iterator[list[int]]:
    """Indices that come to at most `tokens` with padding. Equal lengths keep their `order`."""
    batch: list[int] = []
    for index in sorted(order, key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
