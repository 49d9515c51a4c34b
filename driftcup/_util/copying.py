"""Copying files and folders, and zipping them."""

from __future__ import annotations

import os
import shutil
import zipfile
from collections.abc import Iterable
from pathlib import Path

from driftcup_ingestion import CLUTTER, Echo

from ..kit import PathLike


def zip_folder(folder: Path, target: Path, comment: bytes = b"", echo: Echo | None = None) -> None:
    """Zip a folder's content, ``competition.yaml`` first as CodaLab needs."""
    paths = sorted(folder.rglob("*"), key=lambda path: (path != folder / "competition.yaml", path))
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.comment = comment
        for path in filter(Path.is_file, paths):
            if echo:
                echo(f"zipping {path.name}")
            stored = zipfile.ZIP_STORED if path.suffix == ".zip" else None
            archive.write(path, path.relative_to(folder), stored, compresslevel=3)


def copy_tree(source: Path, target: Path, *left_out: str) -> None:
    """Copy a folder without its caches. The copy can be written to, whatever the source's mode."""
    unwanted = CLUTTER.union(left_out)
    for path in source.rglob("*"):
        name = path.relative_to(source)
        if path.is_file() and unwanted.isdisjoint(name.parts):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / name)


def copy_files(paths: Iterable[Path], folder: Path) -> None:
    """Copy files into a folder, under their own names."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        shutil.copyfile(path, folder / path.name)


def link_or_copy(source: PathLike, target: PathLike) -> None:
    """Give a file that will not be changed a second name, or copy it where that cannot be done."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
