"""What the pages and the starting kit say of a competition that is served, and that kit."""

from __future__ import annotations

import platform
import shutil
from collections.abc import Sequence
from importlib.metadata import version

from markdown_it import MarkdownIt

from driftcup_ingestion import Dataset, Echo, Settings

from ..._util.copying import zip_folder
from ..competition_kit import write_starting_kit
from ..pages import Venue, render_pages
from ..phase import Phase
from ..settings import Competition
from .state import KIT, State, put_in_place

PACKAGES = ("numpy", "pandas", "scipy", "scikit-learn", "lightgbm")
BEST_COUNTS = """Your best entry stands on the leaderboard. An entry that predicts no batch at all
is marked as failed. It costs no quota, and replaces nothing."""
ON_ITS_PAGE = "If it fails, the entry's page says why."
FINAL = """At the deadline, the entry that you have chosen, or else your best, is frozen. It runs on
batches that you have not seen, and that decides the ranking. The organiser may add later rows as
they come into being. Your entry then runs again from the start, with a budget that grows with the
number of batches, and the new batches join the mean. Scores and statuses are public. Logs are
hidden."""


def write_kit_and_pages(
    state: State,
    competition: Competition,
    phases: Sequence[Phase],
    settings: Settings,
    url: str,
    echo: Echo,
) -> dict[str, str]:
    """Put the starting kit into the state, and return the pages as HTML."""
    installed = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    packages = (
        f"Submissions run on Python {platform.python_version()} with {installed}. For other "
        "packages, add a `requirements.txt`. Your model then gets only what that lists, as wheels "
        "from the package index. Upload your zip on the website, or run "
        f"`driftcup submit my_submission --server {url}`. A run gets {settings.cores} "
        f"core{'s' * (settings.cores != 1)} and {settings.memory_limit:,} MB."
    )
    final = [FINAL, *(_size_of(dataset) for phase in phases[1:] for dataset in phase.datasets)]
    venue = Venue(packages, BEST_COUNTS, ON_ITS_PAGE, "\n\n".join(final))
    folder = state.unfinished / "kit"
    practice = write_starting_kit(folder, competition, phases, venue, echo)
    # auto-sklearn has no wheel. Without an environment of its own, the sample uses scikit-learn.
    for name in ("requirements.txt", "requirements.in", "runtime.txt"):
        (folder / "sample_code_submission" / name).unlink(missing_ok=True)
    zip_folder(folder, state.unfinished / KIT)
    shutil.rmtree(folder)
    put_in_place(state.unfinished / KIT, state.folder / KIT)
    markdown = MarkdownIt("gfm-like", {"linkify": False, "html": False})
    pages = render_pages(competition, phases, venue, practice)
    return {name: markdown.render(text) for name, text in pages.items()}


def _size_of(dataset: Dataset) -> str:
    rows = sum(len(batch.labels) for batch in dataset.train if batch.labels is not None)
    return (
        f"The final dataset `{dataset.name}` has {rows:,} training rows. When this server was "
        f"started, it had {len(dataset.test):,} test batches and a time budget of "
        f"{dataset.time_budget:g} s."
    )
