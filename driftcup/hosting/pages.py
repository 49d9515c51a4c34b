"""A competition's pages, as Markdown."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import Template

from driftcup_ingestion import FEEDBACK, IMAGES, Dataset, read_text, stock_tag

from .. import kit
from ..checks.bundle_data import PAGES
from ..data.scorers import scorer_of
from .phase import Phase
from .settings import Competition

MAX_LISTED = 300
BY_SCORE = "Submissions are ordered by that score."
BY_MEAN_RANK = "Submissions are ordered by their mean rank over the datasets."
BY_OVERALL = """Submissions are ordered by the column Overall, in which all datasets count alike.
Each dataset's score is rescaled so that chance is 0 and perfect
predictions are 1. A value x below -1 counts as -2 - 1/x. Overall is the mean of these values, and
higher is better."""
LAST_COUNTS = """On the leaderboard, an arrow shows whether higher or lower is better. Each scored
submission replaces your previous one there, even if its score is lower. A submission that predicts
no batch at all is marked as failed, and does not replace anything."""
IN_THE_LOGS = """If it fails, look for the reason in the scoring log, or in the prediction log under
*Ingestion stdout*."""
FINAL = """In the final phase your last scored submission runs once more, on batches that you have
not seen. It gets a rounded score for each dataset, its duration and a status, which are public.
Its logs are hidden."""
SHOWN = {
    False: "A submission gets a rounded score for each dataset, its duration and a status.",
    True: "A submission gets a rounded score per dataset and batch, its duration and a status.",
}
STEPS = """Where a dataset has steps, a test batch reaches `predict` in several calls, oldest rows
first. You answer each before you see the next, so later rows cannot give labels away. `update` and
the scores stay by batch. Fit your model in `update`, or at most once for each `info.batch`, and
keep `predict` quick. A step can be a single row, and its `X` is indexed by position in the batch. A
batch is scored as a whole, so do not rank or rescale your predictions within a call."""
MADE_UP = "Its rows are made up, so a score there says only that your model runs."


@dataclass(frozen=True)
class Venue:
    """What the pages and the starting kit say of the place where a competition is held.

    Attributes
    ----------
    packages
        What a submission can import, and how it brings more.
    counting, failures, final
        Which submission stands on the board, where a failure is explained, and what the final is.
    image
        The stock image that submissions run in, if they do.
    """

    packages: str
    counting: str
    failures: str
    final: str
    mean_rank: bool = False
    image: str | None = None


def platform_venue(competition: Competition, has_mean_rank: bool) -> Venue:
    """Describe Codabench or CodaLab."""
    image = competition.docker_image
    return Venue(
        packages=_describe_image(image),
        counting=LAST_COUNTS,
        failures=IN_THE_LOGS,
        final=FINAL,
        mean_rank=has_mean_rank or competition.mean_rank,
        image=stock_tag(image),
    )


def render_pages(
    competition: Competition, phases: Sequence[Phase], venue: Venue, practice: Sequence[str]
) -> dict[str, str]:
    """Return the organiser's own pages, or else default ones that describe the feedback data."""
    datasets = phases[0].datasets
    several = any(len(phase.datasets) > 1 for phase in phases)
    folders = ", ".join(f"sample&#95;data/{_literal(name)}" for name in practice)
    caveat = "" if competition.practice_rows or competition.practice_data else MADE_UP
    has_steps = any(dataset.step for phase in phases for dataset in phase.datasets)
    facts = {
        "title": _literal(competition.title),
        "tasks": "\n".join(f"- **{_literal(d.name)}**: predict {_target(d)}." for d in datasets),
        "packages": venue.packages + (" They have no network." if competition.no_network else ""),
        "ranking": BY_SCORE if not several else BY_MEAN_RANK if venue.mean_rank else BY_OVERALL,
        "counting": venue.counting,
        "failures": venue.failures,
        "final": venue.final if len(phases) > 1 else "",
        "calls": "each step of a test batch" if has_steps else "each test batch",
        "steps": STEPS if has_steps else "",
        "datasets": "\n\n".join(map(_describe, datasets)),
        "metrics": "\n".join(f"- **{_literal(d.name)}**: {_metric(d)}" for d in datasets),
        "shown": SHOWN[phases[0].role == FEEDBACK],
        "practice": f"To practise on, the starting kit has {folders}. {caveat}",
    }
    return {
        page: read_text(own)
        if (own := getattr(competition, page))
        else Template(read_text(kit.TEMPLATES / f"{page}.md")).substitute(facts)
        for page in PAGES
    }


def _describe_image(name: str) -> str:
    """Tell participants what they can import, and how to bring more."""
    tag = stock_tag(name)
    text = _literal(name)
    if not tag:
        return f"Submissions run in the Docker image {text}. Nothing is installed for them."
    pins = ", ".join(" ".join(pin) for pin in IMAGES[tag].pins.items())
    return (
        f"Submissions run in the Docker image {text}: Python {IMAGES[tag].python} with {pins}. To "
        "bring other packages, list them in `requirements.txt` and pack with "
        f"`driftcup pack my_submission --with-packages --image {tag}`."
    )


def _literal(text: str) -> str:
    """Keep a user's text from being read as Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>&|#!~$\n]", lambda match: f"&#{ord(match[0])};", text)


def _describe(dataset: Dataset) -> str:
    delay = dataset.label_delay
    width = len(dataset.feature_types)
    arrival = {None: "row by row, late", 0: "at once", 1: "1 batch late"}
    train, test = (
        [len(batch.labels) for batch in batches if batch.labels is not None]
        for batches in (dataset.train, dataset.test)
    )
    sizes = f"{min(test):,}" + (f" to {max(test):,}" if max(test) > min(test) else "")
    facts = {
        "Predict": _target(dataset),
        "Metric": _metric(dataset),
        "Training rows": f"{sum(train):,}",
        "Test batches": f"{len(test)}, of {sizes} rows",
        **({"Steps": _steps(dataset)} if dataset.step else {}),
        "Labels arrive": arrival.get(delay, f"{delay} batches late"),
        "Time budget": f"{dataset.time_budget:g} s",
    }
    names = dataset.feature_names or [f"number {n}" for n in range(1, width + 1)]
    columns = [*zip(map(_literal, names), dataset.feature_types)][:MAX_LISTED]
    if width > MAX_LISTED:
        columns.append((f"and {width - MAX_LISTED:,} more", ""))
    listing = "\n".join(f"- **{fact}:** {value}" for fact, value in facts.items())
    heading = f"## {_literal(dataset.name)}"
    return "\n\n".join([heading, listing, "### Columns", _table(("Column", "Kind"), columns)])


def _steps(dataset: Dataset) -> str:
    count = sum(len(batch.steps) for batch in dataset.test if batch.steps is not None)
    return f"{count:,} calls of `predict` in all, by {_literal(dataset.step)}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ("---", "---"), *rows))


def _target(dataset: Dataset) -> str:
    name = f"**{_literal(dataset.target_name())}**, " if dataset.target_name() else ""
    if not dataset.n_classes:
        return f"{name}a number"
    classes = dataset.class_names()
    if classes in ([], [*map(str, range(dataset.n_classes))]):
        last = dataset.n_classes - 1
        return name + ("one of the classes 0 and 1" if last == 1 else f"a class from 0 to {last}")
    named = ", ".join(f"{i} = {_literal(text)}" for i, text in enumerate(classes[:MAX_LISTED]))
    return f"{name}one of {dataset.n_classes} classes: {named}"


def _metric(dataset: Dataset) -> str:
    """Name the metric, and explain it by its function's docstring."""
    metric = scorer_of(dataset).metric
    text = f"{metric.title}, {'higher' if metric.higher_is_better else 'lower'} is better"
    if not dataset.metric_files():
        text += f": {(metric.function.__doc__ or '').removeprefix('Return ')}"
    for path in dataset.metric_files()[:1]:
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.FunctionDef) and node.name == "score":
                text += f". {' '.join((ast.get_docstring(node) or '').split())}"
    return _literal(text.removesuffix(". "))
