"""Charts of one value per batch, as inline SVG that fits any width."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from .page import Markup, tag

BLUE = "#1f62b5"
RED = "#c62f2f"
AMBER = "#c77700"
GREEN = "#23804d"
GREY = "#5b6777"
PALETTE = (BLUE, AMBER, GREEN, RED, "#7a4bb5", GREY, "#0f9aa8", "#c4589b")


class Chart:
    """Axes for the batches `first` to `last`, and for values that cover `span`.

    Positions are percentages, so the drawing stretches while its text keeps its size. A value
    outside the span is drawn at the edge.
    """

    def __init__(self, first: int, last: int, span: Sequence[float], height: int) -> None:
        self._first = first
        self._count = last - first + 1
        self._height = height
        size = max(max(span) - min(span), 1e-9 * abs(max(span)))  # or the ticks would be equal
        step = _round_step((size if max(span) > min(span) else max(size, 1)) / 4)
        lowest = math.floor(min(span) / step)
        highest = math.ceil(max(span) / step - 1e-9)
        ticks = [index * step for index in range(lowest, max(highest, lowest + 1) + 1)]
        self._low = ticks[0]
        self._high = ticks[-1]
        self._parts: list[Markup] = []
        for value in ticks:
            y = self._y(value)
            self._add("line", x1=0, x2="100%", y1=y, y2=y, stroke="#e6eaef")
            self._add("text", f"{value:g}", x=-6, y=y, dy=4, text_anchor="end", fill=GREY)
        every = max(1, int(_round_step(self._count / 10)))
        for batch in range(first, last + 1):
            if batch % every == 0:
                position = {"x": self._x(batch), "y": "100%", "dy": 17}
                self._add("text", batch or "fit", text_anchor="middle", fill=GREY, **position)

    def line(self, values: Sequence[float | None], colour: str) -> None:
        """Join the values of consecutive batches. None leaves a gap."""
        for batch, (left, right) in enumerate(zip(values, values[1:]), self._first):
            if left is not None and right is not None:
                ends = {"x1": self._x(batch), "x2": self._x(batch + 1)}
                ends.update(y1=self._y(left), y2=self._y(right))
                self._add("line", stroke=colour, stroke_width=2, **ends)

    def dots(
        self,
        values: Sequence[float | None],
        failed: Collection[int] = (),
        colour: str = BLUE,
        radius: int = 4,
    ) -> None:
        """Mark each batch's value, in red for those in `failed`."""
        radius = radius if self._count <= 30 else 2
        for batch, value in enumerate(values, self._first):
            if value is not None:
                hint = tag("title", f"batch {batch}: {value:.4g}")
                fill = RED if batch in failed else colour
                self._add("circle", hint, cx=self._x(batch), cy=self._y(value), r=radius, fill=fill)

    def level(self, value: float, label: str) -> None:
        """Draw a dashed level across the chart."""
        y = self._y(value)
        self._add("line", x1=0, x2="100%", y1=y, y2=y, stroke=GREY, stroke_dasharray="4 4")
        self._add("text", label, x=4, y=y, dy=-4, fill=GREY)

    def shade(self, batch: int, colour: str) -> None:
        """Tint a batch's column."""
        x = self._x(batch - 0.45)
        width = f"{90 / self._count:.2f}%"
        self._add("rect", x=x, width=width, height="100%", fill=colour, opacity=0.16)

    def mark(self, batch: int, colour: str) -> None:
        """Put a bar above a batch's column."""
        x = self._x(batch - 0.45)
        width = f"{90 / self._count:.2f}%"
        self._add("rect", x=x, y=-6, width=width, height=4, fill=colour)

    def html(self, label: str) -> Markup:
        """Return the finished chart. `label` is for screen readers."""
        drawing = tag("svg", *self._parts, height=self._height, role="img", aria_label=label)
        return tag("div", drawing, class_="chart")

    def _add(self, name: str, *content: object, **attributes: object) -> None:
        self._parts.append(tag(name, *content, **attributes))

    def _x(self, batch: float) -> str:
        return f"{100 * (batch - self._first + 0.5) / self._count:.2f}%"

    def _y(self, value: float) -> str:
        value = min(max(value, self._low), self._high)
        return f"{100 * (self._high - value) / (self._high - self._low):.2f}%"


def _round_step(least: float) -> float:
    """Return the first of 1, 2, 5, 10, ... (at any power of ten) that reaches `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
