"""The findings in a few plain sentences."""

from __future__ import annotations

import math

from .findings import ColumnDrift, Findings, Gain, Period

NAMED = 5  # columns in a sentence
WANDERS = 0.2  # a change this large is worth a word even if it may be chance
VAGUE = 5  # times the least gain that matters: noise beyond that can hide a large one


def headline(found: Findings) -> str:
    """Say what was inspected."""
    rows, sampled = (sum(getattr(p, key) for p in found.periods) for key in ("rows", "sampled"))
    batches = found.periods[-1].last_batch
    delay = found.label_delay
    facts = [
        f"{rows:,} rows ({sampled:,} sampled)" if sampled < rows else f"{rows:,} rows",
        f"{batches} test batches" if batches > 1 else "1 test batch",
        found.metric if found.higher_is_better else f"{found.metric} (lower is better)",
    ]
    if delay != 0:
        late = {None: "at their own times", 1: "1 batch late"}.get(delay, f"{delay} batches late")
        facts.append(f"labels come {late}")
    return ", ".join(facts)


def verdict(found: Findings) -> list[tuple[str, str]]:
    """Return each question with its answer."""
    return [*_scores(found), ("What moves?", _moves(found)), ("What kind of drift?", _kind(found))]


def when(period: Period) -> str:
    """Name a period."""
    first = period.first_batch
    last = period.last_batch
    return (
        "training" if not last else f"batch {last}" if first == last else f"batches {first}-{last}"
    )


def figure(value: float, noise: float) -> str:
    """Write a score with the digits that its noise leaves meaningful."""
    scale = noise or abs(value) / 100 or 0.01
    digits = min(max(0, 1 - math.floor(math.log10(scale))), 3 - min(0, _magnitude(value) + 1))
    return f"{round(value, digits) + 0.0:,.{digits}f}"


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value))) if abs(value) > 1e-12 else 0


def _scores(found: Findings) -> list[tuple[str, str]]:
    models = found.models
    if not (models.learning and models.updating and models.resolution):
        reason = f"{found.metric} is undefined on every batch; cut fewer, larger ones"
        return [("Anything to learn?", f"That cannot be told: {reason}.")]
    learning = _gain(models.learning, "A quick model", "a constant")
    if models.ranking and models.ranking.won:
        auc = figure(models.ranking.model, models.ranking.noise)
        learning += f" It does rank the rows (normalised AUC {auc}), so consider --metric auc."
    paid = models.updating
    is_vague = 0 < VAGUE * paid.least < min(paid.noise, paid.gain + paid.noise)
    otherwise = "Too few rows to tell" if is_vague else "No"
    updating = _gain(paid, "Refitted on the newest rows, a model", "a static one", otherwise)
    alike, unrelated = (figure(gap, gap * 3) for gap in vars(models.resolution).values())
    noise = (
        f"A gap under {alike} between similar models, or under {unrelated} between unrelated ones."
    )
    if not models.resolution.alike or alike == unrelated:
        noise = f"A gap under {unrelated}." if models.resolution.unrelated else "None was found."
    return [
        ("Anything to learn?", learning),
        ("Does updating pay?", updating),
        ("What is mere noise?", noise),
    ]


def _gain(compared: Gain, model: str, baseline: str, otherwise: str = "No") -> str:
    scale = max(abs(compared.model), abs(compared.baseline))
    digits = len(figure(scale, compared.noise).partition(".")[2])
    own, other, gain, noise = (
        f"{round(value, digits) + 0.0:,.{digits}f}"
        for value in (compared.model, compared.baseline, compared.gain, compared.noise)
    )
    answer = "Yes" if compared.won else otherwise
    text = f"{answer}. {model} scores {own} and {baseline} {other}: a gain of {gain} +/- {noise}."
    is_slight = max(compared.noise, 1e-12) < compared.gain and not compared.won
    return f"{text} That is real, but too little to matter." if is_slight else text


def _moves(found: Findings) -> str:
    moved = [column for column in found.columns if column.moved]
    if moved:
        count = f"{len(moved)} of {len(found.columns)} columns"
        sentences = [f"{count}: {_some([_sized(column) for column in moved])}."]
    else:
        sentences = ["No column."]
    label = found.label
    if label.moved:
        place = when(found.periods[label.period])
        sentences.append(f"The label moves ({label.size:.0%}, most in {place}).")
    else:
        sentences.append("The label is steady.")
    unproven = (column for column in found.columns if not (column.moved or column.counts_time))
    if wandering := [_short(column.name) for column in unproven if column.size >= WANDERS]:
        sentences.append(f"Wandering, inside batches as much as between them: {_some(wandering)}.")
    if found.clocks:
        sentences.append(f"Merely counting time: {_some(list(map(_short, found.clocks)))}.")
    return " ".join(sentences)


def _kind(found: Findings) -> str:
    rule = "the rule from features to label"
    if found.rule_moves:
        return f"Both the features and {rule} move." if found.moved else f"Only {rule} moves."
    if found.moved:
        return f"The features move. No change shows in {rule}, though moving features can hide one."
    if found.updating_pays and not found.label.moved:
        return f"Probably {rule}, since updating pays while no column moves."
    if found.label.moved:
        return "Something changes, but too little to tell what."
    return "None shows."


def _sized(column: ColumnDrift) -> str:
    return f"{_short(column.name)} ({column.size:.0%})"


def _short(name: str) -> str:
    name = " ".join(name.split())
    return f"column {name}" if name.isdecimal() else name if len(name) <= 40 else f"{name[:37]}..."


def _some(names: list[str]) -> str:
    listed = ", ".join(names[:NAMED])
    return f"{listed} and {len(names) - NAMED} more" if len(names) > NAMED else listed
