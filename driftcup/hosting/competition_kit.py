"""The starting kit of a competition: `init`'s, with driftcup itself and data to practise on."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from pathlib import Path

from driftcup_ingestion import Echo, UsageError, find_datasets

from .. import kit
from .._util.copying import copy_files, copy_tree
from ..data.opening import open_datasets
from ..data.overlap import share_rows
from ..data.practice_kit import PracticeKit
from .init import write_kit
from .pages import Venue
from .phase import Phase
from .practice import write_practice
from .settings import Competition


def write_starting_kit(
    folder: Path, competition: Competition, phases: Sequence[Phase], venue: Venue, echo: Echo
) -> list[str]:
    """Write the kit, and return the names of its datasets that are like the competition's."""
    write_kit(folder)
    copy_tree(kit.PACKAGE, folder / "driftcup", "_kit")
    copy_files([kit.ROOT / name for name in ("setup.cfg", "setup.py", "pyproject.toml")], folder)
    hidden = [dataset for phase in phases for dataset in phase.datasets]
    samples = folder / "sample_data"
    for dataset in find_datasets(samples):
        if share_rows([dataset], hidden):  # the competition is on the sample data itself
            shutil.rmtree(dataset.folder)
    given = open_datasets(competition.practice_data) if competition.practice_data else []
    for dataset in given:
        if share_rows([dataset], hidden):
            raise UsageError(f"practice_data: {dataset.name} has the competition's hidden labels")
        shutil.rmtree(samples / dataset.name, ignore_errors=True)
        copy_files(dataset.files() + dataset.dates_files(), samples / dataset.name)
    names = [dataset.name for dataset in given]
    for dataset in (dataset for dataset in phases[0].datasets if dataset.name not in names):
        shutil.rmtree(samples / dataset.name, ignore_errors=True)
        write_practice(dataset, competition.practice_rows, samples / dataset.name, echo)
    names = sorted({*names, *(dataset.name for dataset in phases[0].datasets)})
    PracticeKit(names, venue.image).write(samples)
    with (folder / "README.md").open("a", encoding="utf-8") as readme:
        image = "In this folder, `check` and `pack` take that image for granted. "
        readme.write(
            f"\n## This competition\n\n{venue.packages}\n\n{image if venue.image else ''}"
            "Without `--data`, `run` and `check` use the datasets below, which have the "
            "competition's columns; `info.name` tells your model which one it is on.\n\n"
        )
        readme.writelines(f"- `sample_data/{name}`\n" for name in names)
    return names
