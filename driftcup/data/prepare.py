"""``driftcup prepare``: from an organiser's table to a dataset."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from driftcup.data.writer import write_dataset
from driftcup_ingestion import progress_printer

from .._util.arguments import as_path
from .._util.keywords import spelt_out
from .._util.overwriting import refuse_overwrite
from .._util.staging import staged
from ..kit import PathLike
from .anonymise import secret_for, write_key
from .from_table import default_name, table_datasets
from .naming import dataset_folder
from .options import TableKeywords, TableOptions
from .tables.arrow_tables import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack


@spelt_out(TableKeywords, TableOptions)
def prepare(
    file: Table,
    target: str,
    out: PathLike,
    *,
    metric: PathLike | None = None,
    label_delay: int = 0,
    seed: int = 0,
    time_budget: float | None = None,
    force: bool = False,
    quiet: bool = False,
    **options: Unpack[TableKeywords],
) -> Path:
    """Turn a table into the dataset ``out/name``, and return that folder.

    Parameters
    ----------
    file
        A DataFrame; a CSV, TSV, Excel, Parquet or ARFF file, compressed or not, or a folder or
        archive that has one; or ``"openml:ID"``.
    target
        The column of labels.
    out
        The folder for the dataset. With `final_from` it gets ``feedback/name``, which is
        returned, and ``final/name``. With `anonymise` it also gets ``NAME_key.json``, the private
        key from the new names to the old.
    metric
        A name, or a ``.py`` file with your own, which is run. A regression metric, such as ``r2``,
        makes the target a number. Default: ``auc`` for two classes, otherwise ``acc``.
    label_delay
        Reveal each batch's labels so many batches late.
    seed
        For shuffling.
    time_budget
        The seconds that a submission gets for this dataset. Default: 300, and 0.03 for each step.
    force
        Replace a dataset of this name.
    quiet
        Print nothing.
    **options
        How to read the table and cut it into batches, such as ``time``, ``every`` and ``drop``.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"day": pd.date_range("2025-01-01", periods=90), "sold": [0, 1] * 45})
    >>> folder = driftcup.prepare(frame, "sold", "data", name="shop", time="day", every="month")
    day  Time         dates, as seconds since 1970
    Classes: 0 = 0 (45), 1 = 1 (45)
    3 batches of 28 to 31 rows
    """
    chosen = TableOptions.of(
        target=target,
        metric=metric,
        label_delay=label_delay,
        seed=seed,
        time_budget=time_budget,
        **options,
    )
    echo = progress_printer(quiet)
    out = as_path(out, "out")
    name = chosen.name or default_name(file)
    parents = [out / "feedback", out / "final"] if chosen.final_from else [out]
    folders = [dataset_folder(p, name, force) for p in parents]
    key = out / f"{name}_key.json"
    with ExitStack() as together:  # none is put in place until all are whole
        partials = [together.enter_context(staged(folder)) for folder in folders]
        for parent in parents:  # another command may have been quicker
            dataset_folder(parent, name, force)
        if chosen.anonymise:
            refuse_overwrite([key], force=force)
        phases = table_datasets(file, chosen, echo, secret_for(key))
        for partial, built in zip(partials, phases):
            write_dataset(partial, built.description, built.batches(echo))
            assert built.recipe
            built.recipe.write(partial, name)
        if phases[0].key:
            write_key(phases[0].key, together.enter_context(staged(key)))
    if chosen.anonymise:
        echo(f"The key from new names to old is {key}; keep it private")
    for folder in folders[1:]:
        echo(f"Wrote {folder}")
    return folders[0]
