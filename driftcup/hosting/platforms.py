"""Each platform's ``competition.yaml`` and pages."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from markdown_it import MarkdownIt

from driftcup_ingestion import Dataset, UsageError
from driftcup_scoring import DIGITS, Scorer, decimals

from ..checks.bundle_data import PAGES, PARTS
from .phase import Phase
from .settings import Competition

STARTING_KIT = "starting_kit.zip"
ARROWS = {"desc": "\N{UPWARDS ARROW}", "asc": "\N{DOWNWARDS ARROW}"}  # the way that is better
TITLE_LENGTH = 36
Definition = dict[str, Any]


@dataclass(frozen=True)
class Platform:
    """What differs between the platforms.

    Attributes
    ----------
    vault
        The part and folder in which ingestion finds the batches, the labels and the key,
        out of reach of a submission's own ``command``. Codabench shows ingestion no reference
        data; CodaLab does, but shows the ingestion program to that command.
    has_mean_rank
        Whether every server of it can rank by the mean rank.
    caution
        What its servers give away, whatever a bundle says.
    """

    define: Callable[[Competition, Sequence[Phase]], Definition]
    page_suffix: str
    render: Callable[[str], str]
    vault: str
    has_mean_rank: bool
    caution: str


def score_columns(phases: Sequence[Phase]) -> dict[str, str]:
    """Return the leaderboard's dataset columns, key by title. One leaderboard serves all phases."""
    titles: dict[str, str] = {}
    for index in range(max(len(phase.datasets) for phase in phases)):
        datasets = _paired(phases, index)
        names = {dataset.name for dataset in datasets}
        name = names.pop() if len(names) == 1 else f"Dataset {index + 1}"
        metrics = {scorer.metric.title for scorer in _scorers(phases, index)}
        metric = metrics.pop()[:20] if len(metrics) == 1 else "score"
        end = f": {metric} {ARROWS[sorting(phases, index)]}"
        title = name[: TITLE_LENGTH - len(end)] + end
        # The server's export tells columns apart by their titles.
        is_taken = title in titles.values()
        titles[f"set{index + 1}_score"] = f"Dataset {index + 1}{end}" if is_taken else title
    return titles


def _paired(phases: Sequence[Phase], column: int) -> list[Dataset]:
    return [phase.datasets[column] for phase in phases if column < len(phase.datasets)]


def _scorers(phases: Sequence[Phase], column: int) -> list[Scorer]:
    return [phase.scorers[column] for phase in phases if column < len(phase.datasets)]


def _precision(phases: Sequence[Phase], column: int) -> int:
    """Return the decimals that the scorer gives a column's smallest scores."""
    chances = (scorer.fail(1, "").chance for scorer in _scorers(phases, column))
    return min(10, max(decimals(0, chance, DIGITS) for chance in chances))


def sorting(phases: Sequence[Phase], column: int) -> str:
    """Return the order that puts a dataset column's best score first, in every phase."""
    datasets = _paired(phases, column)
    directions = {scorer.metric.higher_is_better for scorer in _scorers(phases, column)}
    if len(directions) > 1:
        first, second = (f"{dataset.name} ({dataset.metric})" for dataset in datasets)
        raise UsageError(
            f"{first} and the final phase's {second} would share a leaderboard column, but for one "
            "higher is better and for the other lower; change a metric, or the names, whose order "
            "pairs the datasets"
        )
    return "desc" if directions.pop() else "asc"


def _codabench(competition: Competition, phases: Sequence[Phase]) -> Definition:
    scores = score_columns(phases)
    columns: list[Definition] = [
        {
            "key": key,
            "title": title,
            "sorting": sorting(phases, index),
            "precision": _precision(phases, index),
        }
        for index, (key, title) in enumerate(scores.items())
    ]
    if competition.mean_rank:
        ranked = {"computation": "avg_rank", "computation_indexes": list(range(1, len(scores) + 1))}
        columns.insert(0, {"key": "mean_rank", "title": "Mean rank", "sorting": "asc", **ranked})
    elif len(scores) > 1:
        columns.insert(0, {"key": "overall", "title": "Overall", "sorting": "desc", "precision": 4})
    columns.append({"key": "Duration", "title": "Duration (s)", "sorting": "asc", "precision": 0})
    optional = {key: getattr(competition, key) for key in ("contact_email", "queue")}
    return {
        "version": 2,
        "title": competition.title,
        "description": competition.description,
        "image": competition.logo_file()[0],
        "docker_image": competition.docker_image,
        **{key: value for key, value in optional.items() if value},
        "registration_auto_approve": competition.registration_auto_approve,
        "enable_detailed_results": True,
        "make_programs_available": False,
        "make_input_data_available": False,
        "terms": "pages/terms.md",
        "pages": [{"title": page.title(), "file": f"pages/{page}.md"} for page in PAGES[:-1]],
        "tasks": [
            {
                "index": index,
                "name": phase.name,
                "description": f"{phase.name} datasets",
                **{part: phase.file(part) for part in PARTS},
            }
            for index, phase in enumerate(phases)
        ],
        "phases": [
            {
                "index": index,
                "name": phase.name,
                "start": _timestamp(phase.start),
                **({"end": _timestamp(phase.end)} if phase.end else {}),
                "tasks": [index],
                **_phase_options(competition, phase, final=index > 0),
                "auto_migrate_to_this_phase": index > 0,
                # A second guard: what these hide is sealed, or says no more than the report does.
                "hide_prediction_output": True,
                "hide_score_output": True,
                "hide_output": index > 0,
            }
            for index, phase in enumerate(phases)
        ],
        "leaderboards": [
            {
                "title": "Results",
                "key": "results",
                "submission_rule": "Force_Last",
                "columns": [{"index": index, **column} for index, column in enumerate(columns)],
            }
        ],
    }


def _codalab(competition: Competition, phases: Sequence[Phase]) -> Definition:
    scores = score_columns(phases)
    board = {"label": "Results", "rank": 1}
    ranked = {"operation": "Avg", "fields": ", ".join(scores)}
    columns: dict[str, Definition] = {
        "mean_rank": {
            "label": "Mean rank",
            "sort": "asc",
            "computed": ranked,
            "selection_default": 1,
        },
        **{
            key: {
                "label": name,
                "sort": sorting(phases, index),
                "numeric_format": _precision(phases, index),
            }
            for index, (key, name) in enumerate(scores.items())
        },
        "Duration": {"label": "Duration (s)", "sort": "asc", "numeric_format": 1},
    }
    return {
        "title": competition.title,
        "description": competition.description,
        "image": competition.logo_file()[0],
        "competition_docker_image": competition.docker_image,
        "has_registration": True,
        "enable_detailed_results": True,
        "force_submission_to_leaderboard": True,
        **({"end_date": phases[-1].end.replace(tzinfo=None)} if phases[-1].end else {}),
        "html": {page: f"pages/{page}.html" for page in PAGES},
        "phases": {
            number: {
                "phasenumber": number,
                "label": phase.name,
                "start_date": phase.start.replace(tzinfo=None),
                "is_scoring_only": False,
                "auto_migration": number > 1,
                **{part: phase.file(part) for part in PARTS},
                **_phase_options(competition, phase, final=number > 1),
            }
            for number, phase in enumerate(phases, 1)
        },
        "leaderboard": {
            "leaderboards": {"Results": board},
            "columns": {
                key: {**column, "leaderboard": dict(board), "rank": rank}
                for rank, (key, column) in enumerate(columns.items(), 1)
            },
        },
    }


def _phase_options(competition: Competition, phase: Phase, final: bool) -> Definition:
    limits = ("max_submissions", "max_submissions_per_day")
    if final:
        about = "Your last submission runs once on datasets that you have not seen."
        return {
            "description": about,
            "execution_time_limit": phase.time_limit,
            **dict.fromkeys(limits, 1),
        }
    return {
        "description": "Submit code and see its scores.",
        "execution_time_limit": phase.time_limit,
        **{key: getattr(competition, key) for key in limits},
        "starting_kit": STARTING_KIT,
    }


def _timestamp(moment: datetime) -> str:
    """Format a time as text, which YAML quotes. Codabench cuts an unquoted one to midnight."""
    return f"{moment:%Y-%m-%d %H:%M:%S}"


PLATFORMS = {
    "codabench": Platform(
        _codabench,
        ".md",
        str,
        "ingestion_program/vault",
        has_mean_rank=False,
        caution="Note: Codabench v1.25 lets anyone download a competition's labels. Upload this "
        "with `driftcup publish`, which tries the server first.",
    ),
    "codalab": Platform(
        _codalab,
        ".html",
        MarkdownIt("gfm-like", {"linkify": False}).render,
        "reference_data",
        has_mean_rank=True,
        caution="Warning: CodaLab's worker lets a submission's own command read the hidden data, "
        "labels included. Offer no prize there.",
    ),
}
