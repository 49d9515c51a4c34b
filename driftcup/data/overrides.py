"""For the functions that take a table or a dataset: telling which, and overriding its metric."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from driftcup_ingestion import Dataset, UsageError
from driftcup_scoring import Scorer, form_for

from .._util.downloads import is_archive
from .metric_choice import choose_metric, try_metric
from .options import TableOptions
from .scorers import scorer_of


def dataset_path(data: object, options: TableOptions) -> Path | None:
    """Return the path of a dataset, or None for a table. Either can be a folder or an archive."""
    if not isinstance(data, (str, os.PathLike)):
        return None
    path = Path(data)
    if options.target:
        is_dataset = any(path.glob("**/*_train1.data"))
    else:
        is_dataset = path.is_dir() or is_archive(path)
    if is_dataset and (given := options.for_tables_only()):
        raise UsageError(
            f"{given[0]} is for a table, but {data} is a dataset already; leave it out"
        )
    return path if is_dataset else None


def with_overrides(dataset: Dataset, options: TableOptions) -> tuple[Dataset, Scorer, list[str]]:
    """Apply the metric and the delay that were given. Also return the scorer and its warnings."""
    metric = None
    if options.label_delay is not None:
        dataset = dataset.delayed(options.label_delay)
    if options.metric:
        chosen = choose_metric(options.metric)
        if chosen.metric.task != form_for(dataset.n_classes).name:
            raise UsageError(
                f"{chosen.name} is for {chosen.metric.task}, but {dataset.name} is {dataset.task}; "
                "choose another metric"
            )
        info = {**dataset.info, "metric": chosen.name}
        metric = chosen.metric
        dataset = replace(dataset, metric=chosen.name, info=info)
    scorer = scorer_of(dataset, metric)
    return dataset, scorer, try_metric(scorer, dataset.n_classes or 0)
