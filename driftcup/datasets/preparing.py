"""``driftcup prepare``: from an organiser's table to a dataset."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from driftcup_ingestion.data.writer import DEFAULT_TIME_BUDGET, write_dataset

from ..arguments import as_path
from ..console import progress_printer
from ..files import staged
from ..kit import PathLike
from .naming import dataset_folder
from .recipe import Recipe
from .shaping import default_name, shape_table


def prepare(
    file: PathLike | pd.DataFrame,
    target: str,
    out: PathLike,
    *,
    name: str | None = None,
    time: str | None = None,
    batches: int | None = None,
    every: str | None = None,
    train_batches: int = 1,
    metric: str | None = None,
    positive: str | int | None = None,
    kinds: Mapping[str, str] | None = None,
    drop: Sequence[str] = (),
    missing: Sequence[str] = (),
    drop_incomplete: bool = False,
    encoding: str = "utf-8-sig",
    delimiter: str | None = None,
    decimal: str = "",
    dates: str = "",
    anonymise: bool = False,
    shuffle: bool = False,
    seed: int = 0,
    time_budget: float = DEFAULT_TIME_BUDGET,
    force: bool = False,
    quiet: bool = False,
) -> Path:
    """Turn a table into the dataset ``out/name``, and return that folder.

    Parameters
    ----------
    file
        A DataFrame; a CSV, TSV, Parquet or ARFF file, compressed or not; or ``"openml:ID"``.
    name
        Default: the file's name, or ``table`` for a DataFrame.
    target, time
        The column of labels, and the one to order rows by. Default: the file's order.
    batches, every
        Cut equal batches (default 10), or one per hour, day, week, month, quarter or year.
    train_batches
        How many of the first batches train.
    metric
        Default: ``auc_metric`` for two classes, otherwise ``acc_metric``.
    positive
        Which of two classes is class 1. Default: the later one, in the file's declared order or
        else in sorted order.
    kinds, drop
        Columns whose kind is not to be inferred, and columns to leave out.
    missing
        More spellings of a missing value.
    drop_incomplete
        Leave out rows that lack a label or a time, instead of stopping.
    encoding, delimiter, decimal, dates
        Settle what the file leaves open. `dates` is ``day-first``, ``month-first``, ``unix`` or a
        ``strftime`` pattern.
    anonymise
        Replace the names of columns, classes and categories by numbers.
    shuffle, seed
        Shuffle the rows inside each batch.
    force
        Replace a dataset of this name.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"day": pd.date_range("2025-01-01", periods=90), "sold": [0, 1] * 45})
    >>> folder = driftcup.prepare(frame, "sold", "data", name="shop", time="day", every="month")
    day  Time         dates, as seconds since 1970
    Classes: 0 = 0 (45), 1 = 1 (45)
    3 batches of 28 to 31 rows
    """
    recipe, echo = Recipe.from_arguments(locals()), progress_printer(quiet)
    folder = dataset_folder(as_path(out, "out"), name or default_name(file), force)
    shaped = shape_table(file, recipe, echo)
    with staged(folder) as partial:
        write_dataset(partial, shaped.description, shaped.batches(echo))
    return folder
