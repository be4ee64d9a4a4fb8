"""The paper's figures 6 and 7, as PNG."""

from collections import Counter
from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from promptaste.reproduction.experiments import NO_CONTRAST, NO_PREFIX, Outcomes
from promptaste.reproduction.sampling import ASPECT_SAMPLES, OPINION_SAMPLES, TOP, is_misplaced

PLAIN, MARKED = "#3b6ea5", "#d9822b"


class Picture(NamedTuple):
    title: str
    png: bytes


def figures(results: Outcomes) -> dict[str, Picture]:
    """By file name, without its suffix."""
    aspects = Figure((10, 3.4), layout="constrained")
    for axes, (name, counts) in zip(aspects.subplots(1, len(results.aspects), sharex=True), results.aspects.items()):
        _bars(axes, "no prefix" if name == NO_PREFIX else f"{name} prefix", counts, lambda _: False)

    opinions = Figure((10, 6), layout="constrained")
    for row, (name, samples) in zip(opinions.subplots(2, 2, sharex=True), results.opinions.items()):
        for axes, (polarity, counts) in zip(row, samples.items()):
            title = f"{polarity}, {name if name == NO_CONTRAST else 'with contrast'}"
            _bars(axes, title, counts, lambda word: is_misplaced(word, polarity))  # noqa: B023 (it is called at once)
    return {
        "figure-6": Picture(f"Figure 6: the top aspects in {ASPECT_SAMPLES:,} samples, by prefix", _png(aspects)),
        "figure-7": Picture(
            f"Figure 7: the top restaurant opinions in {OPINION_SAMPLES:,} samples (orange: wrong polarity)",
            _png(opinions),
        ),
    }


def _bars(axes: Axes, title: str, counts: Counter[str], marked: Callable[[str], bool]) -> None:
    top = counts.most_common(TOP)[::-1]
    shares = [100 * count / counts.total() for _, count in top]
    bars = axes.barh(range(len(top)), shares, color=[MARKED if marked(word) else PLAIN for word, _ in top])
    axes.set_yticks(range(len(top)), [word for word, _ in top], parse_math=False)
    axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
    axes.set(title=title, xlabel="% of samples")
    axes.spines[["top", "right"]].set_visible(False)


def _png(figure: Figure) -> bytes:
    image = BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()
