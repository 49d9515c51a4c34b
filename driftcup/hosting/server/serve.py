"""``driftcup serve``: a competition on this machine."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from driftcup_ingestion import (
    Dataset,
    Echo,
    Settings,
    UsageError,
    default_memory_mb,
    plan_isolation,
    progress_printer,
    require_sandbox,
    usable_cores,
)
from driftcup_scoring import Scorer

from ..._util.arguments import as_path
from ...comparison.cluster import connected
from ...data.opening import open_datasets
from ...kit import PathLike
from ..phase import Phase
from ..phase_data import open_phases
from ..settings import DEFAULTS, Competition, read_competition
from .accounts import ORGANISER, Accounts, read_teams
from .boards import columns_of
from .dispatcher import Dispatcher
from .editions import folder_of, has_grown, new_edition, newest_edition
from .entries import enter_baselines
from .finals import Finals, refuse_mistyped_deadline
from .schedule import Schedule, moment
from .state import INVITATIONS, State, open_state
from .venue import write_kit_and_pages
from .web.listening import address_of, answer, listen
from .web.site import Site


def serve(
    data: PathLike,
    teams: PathLike,
    out: PathLike,
    *,
    final_data: PathLike | None = None,
    settings: PathLike | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    url: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> Path:
    """Run a competition until it is interrupted, and return its folder. The same call resumes.

    Local workers are new processes that import the calling script, so a script must call this
    under ``if __name__ == "__main__":``.

    Parameters
    ----------
    data, final_data
        The datasets of the feedback phase, and those of an optional final phase. Batches that
        `extend` adds to the latter are scored as they come.
    teams
        A text file with a team's name on each line.
    out
        The folder for the state. Its ``invitations.csv`` has each team's link, and the organiser's.
    settings
        A file with the title, dates, quotas and pages, as for `bundle`. Default: ``settings.yaml``
        in `out`. It is written with the default values if it is not there.
    host, port
        Where to listen. Port 0 takes any that is free.
    url
        The address at which teams reach the server, if a proxy stands before it.
    workers, scheduler
        The size of a local Dask cluster, or the address of an existing one.
    quiet
        Print nothing.

    Examples
    --------
    >>> driftcup.serve("feedback", "teams.txt", "cup", final_data="final")  # doctest: +SKIP
    """
    echo = progress_printer(quiet)
    if (workers is not None and workers < 1) or (workers and scheduler):
        raise UsageError("give either --workers from 1 up, or --scheduler")
    for caveat in _confinement():
        echo(f"Warning: {caveat}")
    names = read_teams(as_path(teams, "teams"))
    folder = as_path(out, "out").resolve()
    path = as_path(settings, "settings") if settings else folder / "settings.yaml"
    with open_state(folder) as state, closing(listen(host, port)) as listener:
        address = address_of(listener, url, echo)
        competition = _competition(state, path, echo)
        given = open_datasets(data)
        in_use = _feedback_copy(state, given, echo) or data
        phases = open_phases(competition, in_use, final_data, False, echo)
        datasets = [*given, *(dataset for phase in phases[1:] for dataset in phase.datasets)]
        hidden = (folder, *set().union(*(dataset.folders() for dataset in datasets)))
        phases[0] = _settle_data(state, phases)
        schedule = _schedule(competition, phases)
        refuse_mistyped_deadline(state, schedule, path)
        limits, at_once = _limits(competition, workers, is_local=not scheduler, echo=echo)
        pages = write_kit_and_pages(state, competition, phases, limits, address, echo)
        accounts = Accounts(state, address)
        accounts.invite(names)
        enter_baselines(state)
        finals = Finals(state, schedule, Path(final_data).absolute()) if final_data else None
        connect = partial(connected, None, scheduler, at_once, at_once, echo)
        dispatcher = Dispatcher(state, connect, limits, phases[0].role, hidden, finals, echo)
        columns = columns_of((scorer.name, _caption(scorer)) for scorer in phases[0].scorers)
        site = Site(state, accounts, schedule, competition, pages, columns, dispatcher)
        with dispatcher.at_work():
            echo(f"The title, dates and quotas are set in {path}")
            if newest_edition(state, "final"):
                echo("The final entries are frozen, which no later deadline undoes")
            elif schedule.is_over(state):
                echo("The deadline has passed")
            elif schedule.deadline:
                echo(f"The deadline is {moment(schedule.deadline)}")
            echo(f"The teams' links are in {folder / INVITATIONS}, and yours is {ORGANISER} there")
            answer(site, listener, bool(url), partial(echo, f"Serving on {address}"))
    return folder


def _limits(
    competition: Competition, workers: int | None, is_local: bool, echo: Echo
) -> tuple[Settings, int]:
    """Return what one run may use, and how many this machine takes at once."""
    cores = competition.cores or 1
    usable = len(usable_cores())
    if is_local and cores > usable:
        raise UsageError(
            f"the settings give a run {cores} cores, but {usable} can be used; lower it"
        )
    # By default a core is left for the pages, so that visitors take no time from a model.
    at_once = max(1, min(workers, usable // cores) if workers else (usable - 1) // cores)
    if workers and workers > at_once:
        echo(f"Note: this machine has cores for {at_once} runs at once, so no more are started")
    limits = Settings(
        cores=cores,
        memory_limit=competition.memory_limit or default_memory_mb() // at_once,
        disk_limit=competition.disk_limit,
        untrusted=True,
    )
    return limits, at_once


def _caption(scorer: Scorer) -> str:
    metric = scorer.metric
    return metric.title if metric.higher_is_better else f"{metric.title}, lower is better"


def _confinement() -> list[str]:
    """Refuse a machine that cannot confine strangers' code. Return what it leaves open."""
    try:
        require_sandbox()
        return plan_isolation(Settings(untrusted=True))[1]
    except UsageError:
        raise UsageError(
            "entries cannot be confined on this machine, so it cannot serve a competition; use "
            "Linux 5.13 or later on x86-64 or 64-bit Arm, with Landlock and seccomp"
        ) from None


def _competition(state: State, path: Path, echo: Echo) -> Competition:
    """Read the settings. Dates that they leave open count from the day of the first start."""
    if not path.exists():
        shutil.copyfile(DEFAULTS, path)
    competition = read_competition(path)
    if not competition.no_network:
        echo(f"Note: entries get no network here, whatever {path.name} says")
    if not state.fact("first_day"):
        with state.writing():
            state.set_fact("first_day", datetime.now(timezone.utc).date().isoformat())
    first_day = datetime.fromisoformat(state.fact("first_day")).replace(tzinfo=timezone.utc)
    return competition.model_copy(
        update={"start": competition.start or first_day, "no_network": True}
    )


def _feedback_copy(state: State, given: Sequence[Dataset], echo: Echo) -> Path | None:
    """Return our copy of the feedback data, once there is one. The `given` data must match it."""
    if not (edition := newest_edition(state, "feedback")):
        return None
    if has_grown(state, edition, given):
        echo("Note: the feedback phase keeps the batches that it began with; extend --final-data")
    return folder_of(state, edition)


def _settle_data(state: State, phases: Sequence[Phase]) -> Phase:
    """Make sure that the data is what has been scored on. Return the feedback phase on our copy."""
    if final := newest_edition(state, "final"):
        if not phases[1:]:
            raise UsageError(f"the final phase of {state.folder} has begun; give its --final-data")
        has_grown(state, final, phases[1].datasets)
    if newest_edition(state, "feedback"):  # then the phase was opened on our copy
        return phases[0]
    with new_edition(state, "feedback", phases[0].datasets) as edition:
        pass
    return replace(phases[0], datasets=open_datasets(folder_of(state, edition)))


def _schedule(competition: Competition, phases: Sequence[Phase]) -> Schedule:
    end = competition.end.timestamp() if competition.end else None
    return Schedule(
        start=phases[0].start.timestamp(),
        deadline=phases[1].start.timestamp() if phases[1:] else end,
        end=end,
        has_final=bool(phases[1:]),
        per_day=competition.max_submissions_per_day,
        in_all=competition.max_submissions,
    )
