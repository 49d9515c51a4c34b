"""``driftcup prepare``: from an organiser's table to a dataset."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import pandas as pd

from driftcup.data.writer import DEFAULT_TIME_BUDGET, write_dataset
from driftcup_ingestion._util.printing import progress_printer

from .._util.arguments import as_path
from .._util.overwriting import refuse_overwrite
from .._util.staging import staged
from ..kit import PathLike
from .anonymise import secret_for
from .from_table import default_name, table_datasets
from .naming import dataset_folder
from .options import Recipe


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
    metric: PathLike | None = None,
    label_delay: int = 0,
    label_time: str | None = None,
    score_columns: Sequence[str] = (),
    final_from: str | float | date | None = None,
    positive: str | int | None = None,
    kinds: Mapping[str, str] | None = None,
    drop: Sequence[str] = (),
    missing: Sequence[str] = (),
    drop_incomplete: bool = False,
    encoding: str = "utf-8-sig",
    delimiter: str | None = None,
    decimal: str = "",
    dates: str = "",
    sheet: str | None = None,
    no_header: bool = False,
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
        A DataFrame; a CSV, TSV, Excel, Parquet or ARFF file, compressed or not, or a folder or
        archive that has one; or ``"openml:ID"``.
    name
        Default: the file's name, or ``table`` for a DataFrame.
    target, time
        The column of labels, and the one to order rows by. Default: the file's order.
    batches, every
        Cut equal batches (default 10), or one per hour, day, week, month, quarter or year, or per
        so many of them, as in ``"2weeks"``.
    train_batches
        How many of the first batches train.
    metric
        A name, or a ``.py`` file with your own, which is run. One for regression, such as ``r2``,
        makes the target an amount. Default: ``auc`` for two classes, otherwise ``acc``.
    score_columns
        Columns that your own metric gets as ``rows``.
    label_delay, label_time
        Reveal each batch's labels so many batches late, or each row's at the time in this column.
    final_from
        Write ``out/feedback/name`` from the rows before this time, which is returned, and
        ``out/final/name``, which trains on those and is tested on the rest.
    positive
        Which of two classes is class 1. Default: 1, yes or true, beside 0, no or false; and of any
        other two, the rarer.
    kinds, drop
        Columns whose kind is not to be inferred, and columns to leave out.
    missing
        More spellings of a missing value.
    drop_incomplete
        Leave out rows that lack a label or a time, instead of stopping.
    encoding, delimiter, decimal, dates
        Settle what the file leaves open. `dates` is ``day-first``, ``month-first``,
        ``year-first``, ``unix``, ``excel`` or a ``strftime`` pattern.
    sheet
        A workbook's sheet, by name or by its number from 1.
    no_header
        The first row is data. Columns are then named ``column1`` and so on, or just by number.
    anonymise
        Replace the names of columns, classes and categories by numbers, and write the key to
        ``out/NAME_key.json``. The aliases rest on a secret in it.
        Numbers and dates stay as they are.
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
    recipe = Recipe.from_arguments(locals())
    echo = progress_printer(quiet)
    out = as_path(out, "out")
    name = name or default_name(file)
    parents = [out / "feedback", out / "final"] if recipe.cutting.final_from else [out]
    folders = [dataset_folder(p, name, force) for p in parents]
    key = out / f"{name}_key.json"
    with ExitStack() as together:  # none is put in place until all are whole
        partials = [together.enter_context(staged(folder)) for folder in folders]
        for parent in parents:  # another command may have been quicker
            dataset_folder(parent, name, force)
        if anonymise:
            refuse_overwrite([key], force=force)
        phases = table_datasets(file, recipe, echo, secret_for(key))
        for partial, built in zip(partials, phases):
            write_dataset(partial, built.description, built.batches(echo))
        if anonymise:
            text = json.dumps(phases[0].key, indent=1, ensure_ascii=False)
            new_key = together.enter_context(staged(key))
            new_key.touch(0o600)
            new_key.write_text(text + "\n", "utf-8")
    if anonymise:
        echo(f"The key from new names to old is {key}; keep it private")
    for folder in folders[1:]:
        echo(f"Wrote {folder}")
    return folders[0]
