"""``driftcup extend``: later rows, as further test batches of a dataset."""

from __future__ import annotations

import json
import math
import re
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from driftcup_ingestion import (
    INFO_SUFFIX,
    NEVER,
    DataError,
    Dataset,
    Echo,
    UsageError,
    printable,
    progress_printer,
    read_text,
)

from .._util.arguments import as_path
from .._util.copying import link_or_copy
from .._util.staging import claimed, staged
from ..kit import PathLike
from .anonymise import anonymise_later, write_key
from .arranging import Arrangement, arrange
from .cutting import spell_time
from .dataset import table_batches
from .from_table import dates_of, score_columns_of
from .label_times import arrivals_of, by_time, early_labels, starts_of
from .later_rows import cut_later, read_later
from .metric_choice import check_own_metric
from .opening import open_one
from .options import TableOptions
from .overlap import have_twins, repeat_rows
from .recipe import Reading, read_key, read_recipe
from .roles import ReadTable
from .scorers import scorer_of
from .spellings import categories_in, categories_in_key, respell
from .tables import workbooks
from .tables.arrow_tables import Table
from .targets import LaterClasses, LaterNumbers
from .writer import DUE, Description, write_arrivals, write_batches, write_dates


def extend(
    dataset: PathLike,
    table: Table,
    *,
    batches: int | None = None,
    time_budget: float | None = None,
    key: PathLike | None = None,
    drop: Sequence[str] = (),
    drop_incomplete: bool = False,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str] = (),
    trusted: bool = False,
    quiet: bool = False,
) -> Path:
    """Add later rows to a dataset as new test batches, and return its folder.

    They are read and cut with the options that `prepare` had. Labels of earlier rows that fall
    due meanwhile now arrive. If anything is refused, the dataset stays as it was.

    Parameters
    ----------
    dataset
        A folder that `prepare` wrote.
    table
        The later rows, in any form that `prepare` takes.
    batches
        Cut so many equal batches. Default: as the dataset was cut.
    time_budget
        The new budget in seconds. Default: it grows with the number of test batches.
    key
        An anonymised dataset's key, if it is no longer where `prepare` put it.
    drop, missing
        More columns to leave out, and more spellings of a missing value.
    drop_incomplete, encoding, delimiter, decimal, dates, sheet
        As for `prepare`, where this table differs from the first.
    trusted
        Run a dataset's own metric even where it cannot be confined.
    quiet
        Print nothing.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"day": pd.date_range("2025-01-01", periods=120), "y": [0, 1] * 60})
    >>> folder = driftcup.prepare(frame[:90], "y", "data", time="day", every="month", quiet=True)
    >>> folder = driftcup.extend(folder, frame[90:])
    Added 30 rows, up to 2025-04-30 00:00:00, as test batch 3; the time budget is now 450 s
    """
    echo = progress_printer(quiet)
    given = as_path(dataset, "dataset")
    if given.is_file():
        raise UsageError(f"{given} is a file; give a dataset's folder first, and then the table")
    if not given.exists():
        with claimed(given):  # which puts it back, if a command was killed while replacing it
            pass
    folder = open_one(given).folder
    with staged(folder.resolve()) as new, ExitStack() as first:
        old = open_one(folder, trusted)  # again, now that no other command can change it
        recipe = read_recipe(old)
        reading = recipe.reading
        classes = old.class_names()
        if not reading:
            beside = [place / f"{old.name}_key.json" for place in folder.resolve().parents][:2]
            key_path, _ = read_key(recipe, [as_path(key, "key")] if key else beside)
            # The key only gains categories, so it does no harm if it alone is put in place.
            new_key = first.enter_context(staged(key_path))
            _, aliases = read_key(recipe, [key_path])  # again, as the other phase shares it
            reading = Reading(**aliases["reading"])
            classes = list(aliases["classes"].values())
        asked = TableOptions.of(
            batches=batches,
            drop=drop,
            drop_incomplete=drop_incomplete,
            encoding=encoding,
            delimiter=delimiter,
            decimal=decimal,
            dates=dates,
            sheet=sheet,
            missing=missing,
        )
        options = _options(reading, asked, old, table, encoding)
        task = LaterClasses(classes) if old.n_classes else LaterNumbers()
        rows = read_later(table, options, reading, task, echo)
        cuts = cut_later(rows, options, recipe)
        earlier = categories_in(old, rows) if recipe.reading else categories_in_key(aliases)
        rows = respell(rows, earlier)
        arranged = arrange(rows, [cuts], options, audit=True)
        if not recipe.reading:
            rows = anonymise_later(rows, aliases)
            write_key(aliases, new_key)
        new.mkdir()
        _write(new, old, rows, arranged, time_budget, echo)
        last = float(rows.clock.numbers(rows.rows).max()) if rows.clock else None
        replace(recipe, last=last).write(new, old.name)
        _keep_the_rest(old, new)
        extended = open_one(new, trusted)
        cautions = _look_over(old, extended, rows)
    for warning in arranged.warnings:
        echo(f"Warning: {printable(warning, 1000)}")
    for note in [*rows.notes, *cautions]:
        echo(f"Note: {printable(note, 1000)}")
    before, after = len(old.test), len(extended.test)
    which = f"batch {after}" if after == before + 1 else f"batches {before + 1} to {after}"
    budget = f"; the time budget is now {extended.time_budget:g} s" if extended.time_budget else ""
    reach = f", up to {spell_time(last, rows.clock)}," if rows.clock and last is not None else ""
    echo(f"Added {len(rows.rows):,} rows{reach} as test {which}{budget}")
    return folder


def _options(
    reading: Reading, asked: TableOptions, old: Dataset, table: Table, encoding: str | None
) -> TableOptions:
    """Return the options that `prepare` had, changed by those `asked` for now."""
    earlier = TableOptions.of(**reading.options)
    is_workbook = isinstance(table, (str, Path)) and str(table).endswith(workbooks.SUFFIXES)
    return replace(
        earlier,
        batches=asked.batches,
        train_batches=0,
        step=old.step or "batch",
        drop=(*earlier.drop, *asked.drop),
        missing=(*earlier.missing, *asked.missing),
        drop_incomplete=asked.drop_incomplete or earlier.drop_incomplete,
        encoding=encoding or earlier.encoding,
        delimiter=asked.delimiter or earlier.delimiter,
        decimal=asked.decimal or earlier.decimal,
        dates=asked.dates or earlier.dates,
        sheet=asked.sheet or (earlier.sheet if is_workbook else None),
    )


def _look_over(old: Dataset, extended: Dataset, rows: ReadTable) -> list[str]:
    """Refuse new batches that repeat rows or that the metric cannot take. Return what is odd."""
    added = extended.test[len(old.test) :]
    if not rows.clock and repeat_rows(old.batches, added):
        raise DataError(f"{rows.label} repeats rows of the dataset; give only later rows")
    if have_twins(old.test[-len(added) :], added):
        raise DataError(f"{rows.label} has most of its rows twice; give each once")
    scorer = scorer_of(extended)
    cautions = check_own_metric(extended, scorer)
    for number in range(len(old.test) + 1, len(extended.test) + 1):
        if (batch := scorer.fail(number, "")).score is None:
            cautions.append(f"test batch {number} will not count, since {batch.cause}")
    empty = [one.name for one in rows.features if one.missing()[rows.rows].all()]
    return cautions + [f"these columns have no values: {', '.join(empty)}"] * bool(empty)


def _write(
    new: Path,
    old: Dataset,
    rows: ReadTable,
    arranged: Arrangement,
    time_budget: float | None,
    echo: Echo,
) -> None:
    """Write the new batches, and those of the dataset's files that they change."""
    (cuts,) = arranged.phases
    before = len(old.test)
    grown = math.ceil((old.time_budget or 1) * (before + len(cuts)) / before)
    description = Description(
        name=old.name,
        columns=[],
        kinds=old.feature_types,
        classes=[],
        metric=old.metric,
        time_budget=grown if time_budget is None else time_budget,
        train_batches=0,
        score_columns=score_columns_of(rows, cuts),
        steps=arranged.steps[0],
    )
    clock, known = rows.clock, rows.label_clock
    if clock and known:
        arrivals = arrivals_of(cuts, 0, clock, known, before)
        times = [known.numbers(cut) for cut in cuts]
        description = replace(description, arrivals=arrivals, label_times=times)
        _deliver_due_labels(new, old, starts_of(cuts, clock, before))
        rows.notes.extend(early_labels(rows.rows, clock, known))
    batches = table_batches(rows.features, rows.target.labels, cuts, echo)
    sizes, missing = write_batches(new, description, batches, before)
    for path in old.dates_files():
        assert clock
        stored = json.loads(path.read_bytes())
        ends = [(batch["first"], batch["last"]) for batch in stored["train"] + stored["test"]]
        write_dates(new, old.name, [*ends, *dates_of(cuts, clock)], len(old.train))
    changes = {
        "test_num": int(old.info.get("test_num", 0)) + sum(sizes),
        "has_missing": int(missing or old.info.get("has_missing") == "1"),
        "time_budget": f"{description.time_budget:.15g}",
    }
    info = read_text(old.folder / (old.name + INFO_SUFFIX))
    for name, value in changes.items():
        info = re.sub(rf"(?m)^\s*{name}\s*=.*", f"{name} = {value}", info)
    (new / (old.name + INFO_SUFFIX)).write_bytes(info.encode())


def _deliver_due_labels(new: Path, old: Dataset, starts: np.ndarray) -> None:
    """Give an arrival to the labels that were due only after the dataset's last batch."""
    for batch in old.batches:
        if batch.arrival_path and (path := batch.arrival_path.with_suffix(DUE)).exists():
            times = np.loadtxt(path, ndmin=1)
            later = by_time(len(old.test), times, starts)
            arrivals = np.where(batch.arrival == NEVER, later, batch.arrival)
            write_arrivals(new / batch.arrival_path.name, arrivals, times)


def _keep_the_rest(old: Dataset, new: Path) -> None:
    """Add all that has not been written anew, but for label times that have been used up."""
    written = {path.name for path in new.iterdir()}
    written |= {f"{batch.path.stem}{DUE}" for batch in old.batches}
    shutil.copytree(
        old.folder,
        new,
        symlinks=True,
        ignore=lambda folder, _: written if Path(folder) == old.folder else (),
        copy_function=link_or_copy,
        dirs_exist_ok=True,
    )
