"""Text with its findings marked."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple

# Translucent, so that they suit light and dark notebooks.
_STYLES = {
    "aspect": "font-weight: 700",
    "POS": "background: #14b8a655",
    "NEG": "background: #f9731655",
    "NEU": "background: #94a3b855",
}


class Run(NamedTuple):
    text: str
    role: str
    """Empty for plain text."""


def marked_runs(text: str, marks: Sequence[tuple[int, int, str]]) -> list[Run]:
    """The whole text in runs. Where marks overlap, the last one wins."""
    edges = sorted({0, len(text), *(offset for start, end, _ in marks for offset in (start, end))})
    return [
        Run(text[left:right], next((role for start, end, role in reversed(marks) if start <= left < end), ""))
        for left, right in pairwise(edges)
    ]


def notebook_html(runs: Iterable[Run], note: str) -> str:
    """The classes keep MathJax from reading two prices as a formula."""
    spans = (
        f'<span style="{_STYLES[run.role]}">{escape(run.text)}</span>' if run.role else escape(run.text) for run in runs
    )
    return (
        f'<p class="tex2jax_ignore mathjax_ignore" style="white-space: pre-line">{"".join(spans)}'
        f'<br><small style="opacity: 0.7">{escape(note)}</small></p>'
    )
