"""``NAME_recipe.json``: how `prepare` read and cut a table, so that `extend` can do the same."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from driftcup_ingestion import DataError, Dataset, UsageError

from .anonymise import KEY_VERSION
from .cutting import in_time_order
from .options import TableOptions
from .periods import parse_period
from .roles import ReadTable
from .tables.column import Column
from .tables.dates import DAY

FORMAT_VERSION = 1
SUFFIX = "_recipe.json"
FEW_TIMES = 4  # of day, which midnights in a zone can have
# These say nothing about later rows, or are in the dataset's own files.
_LEFT_OUT = ("metric", "name", "time_budget", "batches", "kinds", "positive", "step")


@dataclass(frozen=True)
class Reading:
    """How a table was read. It has the table's own names, so an anonymised one's is in the key.

    Attributes
    ----------
    kinds, score_kinds
        The kind of each feature, in order, and of each score column.
    dated
        For each Time column that was read, whether it held dates.
    timed
        The columns of dates that also had all sorts of times of day.
    offset
        Whether any row's clock was ahead of UTC or behind it. None if the times named no zone.
    """

    options: dict[str, Any]
    notation: dict[str, str]
    kinds: dict[str, str]
    score_kinds: dict[str, str]
    dated: dict[str, bool]
    timed: list[str]
    offset: bool | None

    @classmethod
    def of(cls, table: ReadTable, options: TableOptions) -> Reading:
        """Take it from a table that was read with these options."""
        columns = filter(None, [*table.features, table.clock, table.label_clock])
        times = [one for one in columns if one.kind == "Time" and not one.missing().all()]
        zone = table.clock and table.clock.zone
        return cls(
            options={key: value for key, value in vars(options).items() if key not in _LEFT_OUT},
            notation=asdict(table.notation),
            kinds={column.name: column.kind for column in table.features},
            score_kinds={column.name: column.kind for column in table.for_the_metric.values()},
            dated={column.name: column.is_date for column in times},
            timed=[one.name for one in times if len(times_of_day(one, table)) > FEW_TIMES],
            offset=bool(zone(table.rows).any()) if zone else None,
        )


@dataclass(frozen=True)
class Recipe:
    """What it takes to go on with a dataset.

    Attributes
    ----------
    batch_rows
        The usual size of a test batch.
    last
        The time of the last row, if rows have one.
    origin
        The unit from which periods such as ``2weeks`` are counted.
    key_print
        For an anonymised dataset: tells its key, which has the `reading`, from any other.
    """

    reading: Reading | None
    batch_rows: float
    last: float | None
    origin: int | None
    key_print: str = ""

    @classmethod
    def of(
        cls, table: ReadTable, options: TableOptions, cuts: Sequence[np.ndarray], n_tests: int
    ) -> Recipe:
        """Describe a phase that was cut into these batches, the last so many for testing."""
        clock = table.clock
        period = parse_period(options.every or "")
        first = in_time_order(cuts[0], clock)
        return cls(
            reading=Reading.of(table, options),
            batch_rows=float(np.median([len(rows) for rows in cuts[-n_tests:]])),
            last=float(clock.numbers(cuts[-1]).max()) if clock else None,
            origin=int(period.units(first, clock)[0]) if period and clock else None,
        )

    def hidden_in(self, key: dict[str, Any]) -> Recipe:
        """Move the table's own names into the `key`."""
        assert self.reading
        key["reading"] = asdict(self.reading)
        return replace(self, reading=None, key_print=_print_of(key))

    def write(self, folder: Path, name: str) -> None:
        """Store it with a dataset's files."""
        text = json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=1)
        (folder / (name + SUFFIX)).write_text(text + "\n")


def times_of_day(column: Column, table: ReadTable) -> np.ndarray:
    """Return the different seconds since midnight that a column of dates has in some rows."""
    times = column.numbers(table.rows[:: 1 + len(table.rows) // 10_000])
    return np.unique(times[np.isfinite(times) & column.is_date] % DAY)


def read_recipe(dataset: Dataset) -> Recipe:
    """Open a dataset's recipe."""
    path = dataset.folder / (dataset.name + SUFFIX)
    if not path.is_file():
        raise UsageError(
            f"{dataset.folder} does not say how its table was read, since it has no {path.name}; "
            "make it with `driftcup prepare` of this release"
        )
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("format_version") > FORMAT_VERSION:
            raise DataError(f"{path} was written by a newer driftcup; upgrade to open it")
        return Recipe(**{**stored, "reading": stored["reading"] and Reading(**stored["reading"])})
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DataError(f"{path} is damaged; restore it, or prepare the dataset again") from None


def read_key(recipe: Recipe, places: Sequence[Path]) -> tuple[Path, dict[str, Any]]:
    """Return the first of these files that is the key of an anonymised dataset, and its content."""
    for path in filter(Path.is_file, places):
        try:
            key = json.loads(path.read_bytes())
            if key["format_version"] > KEY_VERSION:
                raise DataError(f"{path} was written by a newer driftcup; upgrade to open it")
            if _print_of(key) == recipe.key_print and key["reading"]:
                return path, key
        except (ValueError, KeyError, TypeError):
            continue
    raise UsageError(
        f"the dataset is anonymised, and its key is not {' or '.join(map(str, places))}; "
        "name the key that `prepare` wrote with --key"
    )


def _print_of(key: dict[str, Any]) -> str:
    """The key's secret outlasts a new `prepare`, so the names count too."""
    text = json.dumps([key["secret"], key["reading"]["kinds"], [*key["classes"].values()]])
    return hashlib.sha256(text.encode()).hexdigest()
