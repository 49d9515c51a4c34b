"""What a bundle must bring along for this program to run on the platforms' stock images."""

from __future__ import annotations

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from driftcup_ingestion import (
    IMAGE_PLATFORM,
    SubmissionError,
    UsageError,
    borrowed_from_pip,
    cache_folder,
    uv,
)


def vendored_packages() -> Path:
    """Return a folder with psutil for Linux on x86-64, which the stock ``py39`` image lacks."""
    folder = cache_folder() / "vendor" / f"psutil-{psutil.__version__}"
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as temporary:
        partial = Path(temporary) / "new"
        image = ["--python-platform", IMAGE_PLATFORM, "--python-version", "3.9"]
        place = ["--python", sys.executable, "--target", str(partial), "--link-mode", "copy"]
        try:
            wheel = ["--no-build", f"psutil=={psutil.__version__}"]
            uv(["pip", "install", *image, *place, *wheel], variables=borrowed_from_pip())
        except SubmissionError as failure:
            raise UsageError(f"the bundle needs psutil from PyPI, once: {failure.detail}") from None
        with suppress(OSError):  # another bundle got there first
            partial.rename(folder)
    return folder
