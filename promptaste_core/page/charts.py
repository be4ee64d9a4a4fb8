"""Where a trend's marks lie, in a chart's own units."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from promptaste.statistics.comparisons import wilson
from promptaste.statistics.groups import Grouping

LEFT, RIGHT, TOP, BOTTOM = 36, 316, 8, 108
FEWEST = 5
"""A period with fewer reviews, or under a fifth of the usual number, has no point: its share would be mostly noise."""
LABELS = 4


class Point(NamedTuple):
    period: int
    reviews: int
    of_reviews: int
    x: float
    y: float
    low: float
    high: float


class Chart(NamedTuple):
    top: float
    """The value at the top of the axis."""
    lines: list[list[Point]]
    """Runs of neighbouring periods, so that no line crosses a gap."""

    def y(self, value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * min(value / self.top, 1), 1)


class TimeAxis:
    """Each period has a slot of the same width, whether it has reviews or not."""

    def __init__(self, periods: Grouping) -> None:
        self.periods = periods
        self.slot = (RIGHT - LEFT) / len(periods.names)
        self.fewest = max(FEWEST, math.ceil(np.median(periods.sizes[periods.sizes > 0]) / 5))
        self.drawn = periods.sizes >= self.fewest
        self.thin = int((~self.drawn & (periods.sizes > 0)).sum())
        self.labelled = range(0, len(periods.names), math.ceil(len(periods.names) / LABELS))

    def x(self, period: float) -> float:
        return round(LEFT + self.slot * (period + 0.5), 1)

    def shares(self, reviews: np.ndarray) -> Chart:
        counts, sizes = self.periods.count(reviews).tolist(), self.periods.sizes.tolist()
        values = {i: (counts[i] / sizes[i], *wilson(counts[i], sizes[i])) for i in range(len(sizes)) if self.drawn[i]}
        chart = Chart(
            _round_up(max(high for _, _, high in values.values()), (0.02, 0.04, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1)), []
        )
        for drawn, run in groupby(range(len(sizes)), values.__contains__):
            if drawn:
                chart.lines.append([Point(i, counts[i], sizes[i], self.x(i), *map(chart.y, values[i])) for i in run])
        return chart

    def volume(self) -> Chart:
        most = int(self.periods.sizes.max())
        chart = Chart(_round_up(most, [step * 10**power for power in range(9) for step in (2, 4, 6, 8, 10)]), [])
        sizes = enumerate(self.periods.sizes.tolist())
        chart.lines.append([Point(i, size, size, self.x(i), *[chart.y(size)] * 3) for i, size in sizes if size])
        return chart


def _round_up(value: float, steps: Sequence[float]) -> float:
    return next(step for step in steps if step >= value)
