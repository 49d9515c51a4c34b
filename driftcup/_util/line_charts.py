"""A chart of a few named lines, with its key, for a page."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from driftcup_scoring import PALETTE, Chart, Markup, tag

LONGEST_NAME = 40
Lines = Mapping[str, Iterable["float | None"]]


def line_chart(
    lines: Lines, first: int, height: int, label: str, span: Sequence[float] = ()
) -> Markup:
    """Draw lines whose values start at batch `first`. The axis covers `span`, or else them all."""
    points = {name: [None if pd.isna(v) else v for v in line] for name, line in lines.items()}
    values = [value for line in points.values() for value in line if value is not None]
    if not values:
        return Markup()
    chart = Chart(first, first + len(next(iter(points.values()))) - 1, span or values, height)
    key: list[object] = []
    for (name, line), colour in zip(points.items(), PALETTE):
        chart.line(line, colour)
        chart.dots(line, colour=colour, radius=3)
        swatch = tag("span", "■\N{NO-BREAK SPACE}", style=f"color:{colour}")
        key += [swatch, f"{shortened(name, LONGEST_NAME)} "]
    return tag("div", chart.html(label), tag("p", *key, class_="quiet"))


def shortened(text: str, limit: int) -> str:
    """Cut a name to length."""
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
