"""Copies of the sample submission that a benchmark changes in one way."""

import shutil
from pathlib import Path

from driftcup.kit import ROOT

SUBMISSIONS = Path(__file__).resolve().parent / "submissions"


def frozen_sample(folder, wrapper=None):
    """Copy the sample submission once, so that a resumed benchmark measures the same code.

    A `wrapper` from ``submissions/`` becomes ``model.py``, and imports the old one as ``sample``.
    """
    if not folder.exists():
        shutil.copytree(ROOT / "sample_code_submission", folder)
        if wrapper:
            (folder / "model.py").rename(folder / "sample.py")
            shutil.copy(SUBMISSIONS / wrapper, folder / "model.py")
    return folder


def gather(streams, names, folder):
    """Copy the named datasets from the folder `streams` into `folder`."""
    for name in names:
        if not (folder / name).exists():
            shutil.copytree(streams / name, folder / name)
    return folder
