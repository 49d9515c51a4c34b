"""``driftcup init``: a starting kit for participants."""

from __future__ import annotations

import shutil
from pathlib import Path

import driftcup_ingestion
import driftcup_scoring

from .. import kit
from .._util.arguments import as_path
from .._util.copying import copy_tree
from .._util.overwriting import refuse_overwrite
from .._util.staging import staged
from ..kit import PathLike
from ..submissions.pack import METADATA

PROGRAMS = {"ingestion_program": driftcup_ingestion, "scoring_program": driftcup_scoring}


def init(directory: PathLike) -> Path:
    """Write a starting kit into a folder, which may exist but must hold none of the kit's names.

    Examples
    --------
    >>> (driftcup.init("my_kit") / "my_submission" / "model.py").exists()
    True
    """
    folder = as_path(directory, "directory")
    with staged(folder / "README.md") as readme:
        partial = readme.with_name("kit")
        write_kit(partial)
        refuse_overwrite(folder / entry.name for entry in partial.iterdir())
        (partial / "README.md").rename(readme)
        for entry in partial.iterdir():
            entry.rename(folder / entry.name)
    return folder


def write_kit(folder: Path) -> None:
    """Write both programs, the sample submission, templates, sample data and the notebook."""
    for name in PROGRAMS:
        copy_program(name, folder / name)
    for name in ("sample_code_submission", "baselines", "sample_data"):
        copy_tree(kit.ROOT / name, folder / name, "remake.py")
    copy_tree(kit.ROOT / "baselines" / "prior", folder / "my_submission")
    (folder / "my_submission" / "metadata").write_text(METADATA)
    for name in ("LICENSE", "starting_kit.ipynb"):
        shutil.copyfile(kit.ROOT / name, folder / name)
    shutil.copyfile(kit.TEMPLATES / "kit_readme.md", folder / "README.md")


def copy_program(name: str, folder: Path) -> None:
    """Put together one of the two programs, whose package may be installed apart from it."""
    package = PROGRAMS[name]
    copy_tree(kit.ROOT / name, folder, package.__name__)
    copy_tree(Path(package.__path__[0]), folder / package.__name__)
