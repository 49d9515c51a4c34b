"""The server's own copies of the data.

Each is an *edition*, which never changes. So all entries on a board have met the same rows,
whatever happens to the organiser's folders meanwhile.
"""

from __future__ import annotations

import filecmp
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from driftcup_ingestion import INFO_SUFFIX, NEVER, Dataset, UsageError

from ..._util.copying import link_or_copy
from ...data.opening import open_datasets
from ...data.recipe import SUFFIX as RECIPE
from ...data.writer import DUE
from .state import State, put_in_place

_TERMS = ("name", "task", "metric", "n_classes", "feature_types", "label_delay", "step")
_ALSO_KEPT = (".name", RECIPE, DUE)  # so that a dataset which is restored from here can be extended


def newest_edition(state: State, phase: str) -> int:
    """Return the number of a phase's newest edition, or 0 if it has none."""
    return int(state.value("SELECT max(id) FROM editions WHERE phase = ?", phase) or 0)


def folder_of(state: State, edition: int) -> Path:
    """Return where an edition's datasets are."""
    return state.data / str(edition)


def mark_of(source: Path) -> list[tuple[Path, int, float]]:
    """Return the files that change when datasets are made or extended, with when they last did."""
    infos = [*source.glob(f"*{INFO_SUFFIX}"), *source.glob(f"[!.]*/*{INFO_SUFFIX}")]
    found = ((path, path.stat()) for path in sorted(infos) or [source])
    return [(path, facts.st_ino, facts.st_mtime) for path, facts in found]


def has_grown(state: State, edition: int, datasets: Sequence[Dataset]) -> bool:
    """Tell whether datasets have more test batches than an edition. Refuse any other change."""
    earlier = open_datasets(folder_of(state, edition))
    if len(earlier) != len(datasets) or not all(map(_goes_on_from, earlier, datasets)):
        raise UsageError(
            f"{datasets[0].folder.parent} no longer has the data on which scores have been given; "
            f"put that back, from {folder_of(state, edition)} if need be, or begin another "
            "competition with a new --out"
        )
    return any(len(new.test) > len(old.test) for old, new in zip(earlier, datasets))


def _goes_on_from(old: Dataset, new: Dataset) -> bool:
    if any(getattr(old, term) != getattr(new, term) for term in _TERMS):
        return False
    if len(old.train) != len(new.train) or len(old.test) > len(new.test):
        return False
    is_level = len(old.test) == len(new.test)
    if is_level and old.time_budget != new.time_budget:
        return False
    changing = {old.folder / (old.name + INFO_SUFFIX), *(b.arrival_path for b in old.batches)}
    if not all(_are_equal(path, new.folder / path.name) for path in {*old.files()} - changing):
        return False
    return all(
        np.all(before.arrival == np.where(after.arrival < len(old.test), after.arrival, NEVER))
        for before, after in zip(old.batches, new.batches)
    )


def _are_equal(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and filecmp.cmp(one, other)


@contextmanager
def new_edition(state: State, phase: str, datasets: Sequence[Dataset]) -> Iterator[int]:
    """Copy datasets, and yield the edition's number inside the transaction that adds it."""
    earlier = folder_of(state, newest_edition(state, phase))
    number = 1 + (state.value("SELECT max(id) FROM editions") or 0)
    with tempfile.TemporaryDirectory(dir=state.unfinished) as temporary:
        copy = Path(temporary) / "data"
        for dataset in datasets:
            (copy / dataset.name).mkdir(parents=True)
            more = [path for ending in _ALSO_KEPT for path in dataset.folder.glob(f"*{ending}")]
            for path in [*dataset.files(), *dataset.dates_files(), *more]:
                _keep(path, earlier / dataset.name / path.name, copy / dataset.name / path.name)
        if [one.info for one in open_datasets(copy)] != [one.info for one in datasets]:
            raise UsageError(f"{datasets[0].folder} changed while it was copied; try again")
        shutil.rmtree(folder_of(state, number), ignore_errors=True)  # left by a killed server
        put_in_place(copy, folder_of(state, number))
    with state.writing():
        state.execute("INSERT INTO editions VALUES (?, ?)", number, phase)
        yield number


def _keep(source: Path, earlier: Path, target: Path) -> None:
    if not target.exists():
        if _are_equal(earlier, source):
            link_or_copy(earlier, target)
        else:
            shutil.copy2(source, target)
