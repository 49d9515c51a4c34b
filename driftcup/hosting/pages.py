"""A competition's pages, as Markdown."""

from __future__ import annotations

import re
from collections.abc import Sequence
from string import Template

from driftcup_ingestion.data.dataset import Dataset
from driftcup_ingestion.data.header import KINDS

from .. import kit
from ..datasets.folders import scorer_of
from ..files import read_text
from .competition import PAGES, Competition


def render_pages(competition: Competition, datasets: Sequence[Dataset]) -> dict[str, str]:
    """Return the organiser's own pages, or else default ones that describe `datasets`."""
    facts = {
        "title": _literal(competition.title),
        "image": _literal(competition.docker_image),
        "datasets": _dataset_table(datasets),
    }
    return {
        page: read_text(own)
        if (own := getattr(competition, page))
        else Template(read_text(kit.TEMPLATES / f"{page}.md")).substitute(facts)
        for page in PAGES
    }


def _literal(text: str) -> str:
    """Keep a user's text from being read as Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>&|#!~\n]", lambda match: f"&#{ord(match[0])};", text)


def _dataset_table(datasets: Sequence[Dataset]) -> str:
    lines = [
        "| Dataset | Columns | Predict | Test batches | Labels arrive | Metric | Budget (s) |",
        "|---" * 7 + "|",
    ]
    for dataset in datasets:
        counts = {kind: dataset.feature_types.count(kind) for kind in KINDS}
        metric, delay = scorer_of(dataset).metric, dataset.label_delay
        arrival = {None: "row by row, late", 0: "at once", 1: "1 batch late"}
        cells = [
            _literal(dataset.name),
            ", ".join(f"{count} {kind}" for kind, count in counts.items() if count),
            f"{dataset.n_classes} classes" if dataset.n_classes else "an amount",
            str(len(dataset.test)),
            arrival.get(delay, f"{delay} batches late"),
            _literal(metric.title) + ("" if metric.higher_is_better else ", lower is better"),
            f"{dataset.time_budget:g}",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
