"""The findings as HTML."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from driftcup_scoring import Markup, table, tag

from .._util.line_charts import line_chart, shortened
from .findings import ColumnDrift, Findings
from .verdict import figure, headline, verdict, when

CHARTS = 12
LISTED = 25
WORTH_SHOWING = 0.03  # a change in the share of missing values or of new categories
STYLE = """
.driftcup .verdict { margin: .8rem 0; padding: .4rem .9rem; background: #f3f6fa }
.driftcup .verdict p { margin: .45rem 0 }
.driftcup .grid { table-layout: fixed; font-size: .85em }
.driftcup .grid td, .driftcup .grid th { text-align: center; white-space: nowrap; padding: .3rem }
.driftcup .name { display: block; min-width: 6em; overflow-wrap: anywhere }
.driftcup .pair > div { min-width: 0 }
"""


def section(found: Findings) -> Iterator[Markup]:
    """Yield one dataset's part of the page."""
    yield tag("style", Markup(STYLE))
    yield tag("h1", found.name)
    yield tag("p", headline(found), class_="quiet")
    answers = (tag("p", tag("b", question), " ", answer) for question, answer in verdict(found))
    yield tag("div", *answers, class_="verdict")
    yield from (tag("div", warning, class_="warning") for warning in found.warnings)
    if found.models.scores:
        yield from _scores(found)
    yield from _drifts(found)
    rows = ([k or "fit", when(p), p.dates, f"{p.rows:,}"] for k, p in enumerate(found.periods))
    listed = table(["Period", "Batches", "Dates", "Rows"], rows)
    yield tag("details", tag("summary", "The periods on the charts' axes"), listed)


def _scores(found: Findings) -> Iterator[Markup]:
    models = found.models
    yield tag("h2", "What models score")
    yield _note(
        f"LightGBM, by {found.metric}. The static model learns once, from {models.rows:,} training "
        "rows. The others are fitted again in each period, on as many of the newest rows whose "
        "labels have arrived, or on a sample of all."
    )
    yield line_chart(models.scores, 1, 190, f"{found.metric} in each period")
    yield tag("h2", "Trained on one period, scored on another")
    yield _note(
        "Each line is a model, and darker is better. Without drift, all lines are alike. A line "
        "that fades away from the diagonal is a model that decays, and one that darkens again has "
        "met a concept that returns."
    )
    values = [value for line in models.grid for value in line if value is not None]
    noise = models.resolution.unrelated * len(models.grid) ** 0.5 if models.resolution else 0
    low, high = np.quantile(values or [0], [0.02, 0.98])
    # A range that is mere noise gets no more than a tint.
    middle = (low + high) / 2
    span = max(high - low, 3 * noise, 1e-12)
    sign = 1 if found.higher_is_better else -1
    scale = max(abs(low), abs(high))

    def cell(value: float | None) -> Markup:
        if value is None:
            return tag("td", "")
        depth = float(np.clip(0.5 + sign * (value - middle) / span, 0, 1))
        shade = f"background: rgba(31, 98, 181, {0.03 + 0.55 * depth:.2f})"
        return tag(
            "td", figure(value, max(span, scale / 10) / 2 if scale > 1 else 0.1), style=shade
        )

    head = tag("tr", tag("th", "trained"), *(tag("th", k) for k in range(1, len(models.grid))))
    lines = (tag("tr", tag("th", k or "fit"), *map(cell, g)) for k, g in enumerate(models.grid))
    yield tag("div", tag("table", head, *lines, class_="grid"), class_="scroll")


def _drifts(found: Findings) -> Iterator[Markup]:
    moved = [column for column in found.columns if column.moved]
    yield tag("h2", "What moves")
    yield _note(
        "A change is the share of rows that would have to be different for a period to look like "
        "the training rows. Charts of text show the shares of the values that changed most."
    )
    cards = (_card(column, found) for column in [found.label, *moved[:CHARTS]])
    yield tag("div", *cards, class_="pair")
    if moved:
        yield _table(moved[:LISTED], found)
    groups = {
        "More columns that moved": moved[LISTED:],
        "Columns that merely count time": [c for c in found.columns if c.counts_time],
        "Columns that are steady, or merely wander": [
            c for c in found.columns if not (c.moved or c.counts_time)
        ],
    }
    for title, columns in groups.items():
        if columns:
            summary = tag("summary", f"{title} ({len(columns)})")
            yield tag("details", summary, _table(columns, found))


def _card(column: ColumnDrift, found: Findings) -> Markup:
    place = when(found.periods[column.period])
    size = f"changes by {column.size:.0%}, most in {place}" if column.moved else "steady"
    shares = {"no value": column.gaps, "new categories": column.new}
    shown = {name: line for name, line in shares.items() if line and np.ptp(line) > WORTH_SHOWING}
    charts = [line_chart(column.lines, 0, 100, f"{column.name[:80]} in each period")]
    if shown:
        charts.append(line_chart(shown, 0, 50, "the share of such rows"))
    return tag("div", tag("h3", shortened(column.name, 120)), _note(size), *charts)


def _table(columns: Sequence[ColumnDrift], found: Findings) -> Markup:
    def span(shares: list[float]) -> str:
        ends = dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares)))
        return " to ".join(ends) if max(shares) else ""

    rows = (
        [
            tag("span", shortened(column.name, 200), class_="name"),
            column.kind,
            f"{column.size:.0%}",
            when(found.periods[column.period]) if column.moved else "",
            span(column.gaps),
            span(column.new[1:] or [0]),
        ]
        for column in columns
    )
    return table(["Column", "Kind", "Change", "Most in", "No value", "New categories"], rows)


def _note(text: str) -> Markup:
    return tag("p", text, class_="quiet")
