"""``detailed_results.html``: what happened to the model, batch by batch.

A model can put labels in any text that it controls. So a `public` section, which goes back to the
model's author, shows only the harness's own words, which batches had an alarm or an adaptation, and
whether the model did without a package.
"""

from __future__ import annotations

from itertools import accumulate

from ..metrics import STANDARD
from ..record import DatasetRecord, Event
from ..scorer import DatasetScore
from ..scores import RunScores
from .chart import AMBER, BLUE, GREEN, Chart
from .page import Markup, document, format_score, table, tag

PUBLIC_EVENTS = ("alarm", "adapted")
FALLBACKS = {
    "no-auto-sklearn": "auto-sklearn is not available, so the model searches with scikit-learn.",
    "no-search": "The budget is too short for the full search, so auto-sklearn is not used.",
    "no-lightgbm": "LightGBM is not available, so the model boosts with scikit-learn.",
}
UNFAIR = "This run is not comparable: it had no sandbox, and no limit was enforced."
NONE = "\N{EN DASH}"


def render(scores: RunScores) -> str:
    """Return the whole page."""
    return document("driftcup results", *sections(scores))


def sections(scores: RunScores) -> list[Markup]:
    """Return the page's content: an overview, then a section per dataset."""
    record = scores.run.record
    parts = [tag("h1", f"Results of {record.submission}" if record else "Results")]
    if record:
        facts = [f"seed {record.seed}", f"cores {record.cores}"]
        facts.append(f"memory limit {record.memory_limit} MB")
        facts += [f"{key}={value}" for key, value in record.params.items()]
        parts.append(tag("p", " · ".join(facts), class_="quiet"))
        if not record.isolated:
            text = UNFAIR if record.debug else "The submission was not isolated."
            parts.append(tag("p", text, class_="warning"))
    numbered = list(enumerate(scores.datasets, 1))
    header = ["Dataset", "Score", "Status", "Metric", "Time (s)", "Peak (MB)"]
    parts.append(table(header, (_overview(index, dataset) for index, dataset in numbered)))
    return parts + [section(dataset, index) for index, dataset in numbered]


def _overview(index: int, dataset: DatasetScore) -> list[object]:
    record = dataset.record
    status = record.status if record else "ok"
    return [
        tag("a", dataset.name, href=f"#set{index}"),
        tag("b", format_score(dataset.score)),
        "failed" if dataset.failed and status == "ok" else status.replace("_", " "),
        _unbroken(dataset.caption),
        _unbroken(f"{record.seconds:.1f} of {record.time_budget:.4g}" if record else NONE),
        f"{record.peak_memory_mb:.0f}" if record and record.peak_memory_mb else NONE,
    ]


def _unbroken(text: str) -> Markup:
    return tag("span", text, style="white-space:nowrap")


def section(dataset: DatasetScore, index: int = 1, public: bool = False, log: str = "") -> Markup:
    """Return one dataset's part of the page.

    A `public` one has the lines of `log` in place of the model's own words on a failure.
    """
    events = dataset.record.events if dataset.record else []
    notes = [text for kind, text in FALLBACKS.items() if any(e.kind == kind for e in events)]
    if public:
        seen = {(event.batch, event.kind) for event in events if event.kind in PUBLIC_EVENTS}
        events = [Event(batch, kind) for batch, kind in sorted(seen)]
    own_warnings = [f"batch {e.batch}: {e.message}" for e in events if e.kind == "warning"]
    parts = [tag("h2", f"{dataset.name}: {format_score(dataset.score)}", id=f"set{index}")]
    if dataset.failed:
        parts.append(_failure(dataset, public, log))
    notes += dataset.warnings[:5] + own_warnings[:3]
    parts += [tag("p", text, class_="warning") for text in notes]
    parts += _score_chart(dataset, events)
    if dataset.record and dataset.record.seconds:
        parts.append(_cost_charts(dataset.record))
    parts.append(
        tag("details", tag("summary", "Every batch, with other metrics"), _batch_table(dataset))
    )
    if events:
        rows = (
            [
                e.batch or "training",
                NONE if e.row is None else e.row,
                e.kind,
                e.message,
            ]
            for e in events
        )
        listing = table(["Batch", "Row", "Event", "Message"], rows)
        parts.append(tag("details", tag("summary", f"Reported events ({len(events)})"), listing))
    return tag("section", *parts)


def _failure(dataset: DatasetScore, public: bool, log: str) -> Markup:
    failed = sum(not batch.valid for batch in dataset.batches)
    parts = [tag("b", f"{failed} of {len(dataset.batches)} batches failed.")]
    parts += [tag("p", line[:1].upper(), line[1:]) for line in dataset.failures(public)[:5]]
    own_words = dataset.record and (dataset.record.traceback or dataset.record.detail)
    if shown := log if public else own_words:
        parts.append(tag("pre", shown))
    return tag("div", *parts, class_="failure")


def _score_chart(dataset: DatasetScore, events: list[Event]) -> list[Markup]:
    values = [batch.score for batch in dataset.batches]
    defined = [batch for batch in dataset.batches if batch.score is not None]
    chance = dataset.chance
    answered = [batch.score for batch in defined if batch.valid and batch.score is not None]
    shown = [chance, *answered]
    if len(answered) < len(defined):  # a penalty would flatten the rest, so it sits at the edge
        room = 0.2 * ((max(shown) - min(shown)) or abs(chance) or 1)
        shown.append(min(shown) - room if dataset.higher_is_better else max(shown) + room)
    span = [*shown, chance + 0.1 * min(1.0, max(map(abs, shown)) or 1.0)]
    chart = Chart(1, len(values), span, height=180)
    legend: list[object] = []
    for kind, draw, colour in (("alarm", chart.shade, AMBER), ("adapted", chart.mark, GREEN)):
        batches = sorted({e.batch for e in events if e.kind == kind and e.batch})
        for batch in batches:
            draw(batch, colour)
        if batches:
            legend += [tag("span", "■ ", style=f"color:{colour}"), f"{kind} ({len(batches)})  "]
    chart.level(chance, "chance")
    chart.line([batch.score if batch.valid else None for batch in dataset.batches], BLUE)
    chart.dots(values, failed={batch.batch for batch in dataset.batches if not batch.valid})
    title = f"Score per batch ({dataset.caption})"
    if dataset.dates:
        legend.append(f"Test batches from {_period(dataset.dates[0][0], dataset.dates[-1][1])}.")
    return [tag("h3", title), chart.html(title), tag("p", *legend, class_="quiet")]


def _cost_charts(record: DatasetRecord) -> Markup:
    batches = [batch for batch in record.batches if batch.status != "not_run"]
    last = len(record.batches)
    failed = {b.batch for b in batches if b.status != "ok"}
    used = list(accumulate([record.fit_seconds, *(batch.seconds for batch in batches)]))
    time = Chart(0, last, [0, record.time_budget, *used], height=100)
    time.level(record.time_budget, "budget")
    peaks = [record.fit_memory_mb, *(batch.peak_memory_mb for batch in batches)]
    memory = Chart(0, last, [0, *peaks], height=100)
    halves = []
    for title, chart, values in (
        ("Time used (s)", time, used),
        ("Peak memory (MB)", memory, peaks),
    ):
        chart.line(values, BLUE)
        chart.dots(values, failed)
        halves.append(tag("div", tag("h3", title), chart.html(title)))
    return tag(
        "div", *halves[: 2 if any(peaks) else 1], class_="pair"
    )  # only a sandbox has a gauge


def _batch_table(dataset: DatasetScore) -> Markup:
    recorded = {batch.batch: batch for batch in (dataset.record.batches if dataset.record else [])}
    others = [name for name in STANDARD if any(name in b.others for b in dataset.batches)]
    dates = [[_unbroken(_period(*ends))] for ends in dataset.dates]
    rows = []
    for index, batch in enumerate(dataset.batches):
        entry = recorded.get(batch.batch)
        costs = (entry.rows, entry.seconds, entry.peak_memory_mb) if entry else (0, 0, 0)
        rows.append(
            [
                batch.batch,
                *(dates[index] if dates else []),
                tag("b", _number(batch.score)),
                *(_number(batch.others.get(name)) for name in others),
                *(cost or NONE for cost in costs),
                batch.cause,
            ]
        )
    header = ["Batch", *(["Dates"] if dates else []), f"Score: {dataset.title}"]
    header += [STANDARD[name].title for name in others]
    return table([*header, "Rows", "Time (s)", "Peak (MB)", "Note"], rows)


def _number(value: float | None) -> str:
    return NONE if value is None else format_score(value)


def _period(first: str, last: str) -> str:
    """Put two moments, each a date and a time of day, as briefly as tells batches apart."""
    if first[:10] != last[:10]:
        return f"{first[:10]} to {last[:10]}"
    return first[:10] if first == last else f"{first[:10]} {first[11:16]} to {last[11:16]}"
