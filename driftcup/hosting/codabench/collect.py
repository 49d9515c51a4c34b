"""``driftcup collect``: a phase's standing submissions and its leaderboard, in a folder."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from driftcup_ingestion import MAX_SUBMISSION_BYTES, Echo, UsageError, printable, progress_printer

from ..._util.arguments import as_path
from ..._util.csv_text import as_csv
from ..._util.file_names import file_names
from ..._util.overwriting import refuse_overwrite
from ..._util.staging import claimed_folder
from ...comparison.collection import LEADERBOARD, MANIFEST, Collected, Collection, read_collection
from ...kit import PathLike
from ..reaching import ServerError
from .client import Reply, Server, download
from .final_entries import Submissions, ranked
from .phase_dates import has_begun

MOST_CALLS = 20  # for the addresses of the zips


def collect(
    server: str,
    competition: int,
    out: PathLike,
    *,
    phase: str | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Collection:
    """Download each participant's standing submission, and the leaderboard, for `compare`.

    The token, an organiser's, comes from ``CODABENCH_TOKEN`` or is asked for. A submission
    that was made outside its phase's dates is named, and left out.

    Parameters
    ----------
    server
        The address of a Codabench, such as ``https://www.codabench.org``.
    competition
        The number in the competition's address.
    out
        Gets ``USER.zip`` for each, ``leaderboard.csv`` and ``collection.json``. An earlier
        collection there is replaced.
    phase
        A phase's name. Default: the last one that has begun and has entries on its board.
    force
        Also replace files of those names that `collect` did not write.

    Examples
    --------
    >>> bundle = driftcup.bundle("sample_data/stagger", "cup.zip", quiet=True)
    >>> number = driftcup.publish(bundle, server, quiet=True).competition
    >>> [entry.file for entry in driftcup.collect(server, number, "finalists", quiet=True).entries]
    ['organiser.zip']
    """
    echo = progress_printer(quiet)
    folder = as_path(out, "out")
    earlier = read_collection(folder)
    ours = {MANIFEST, LEADERBOARD, *(e.file for e in earlier.entries)} if earlier else set()
    site = Server(server, echo)
    site.log_in()
    try:
        about = site.call("GET", f"competitions/{int(competition)}/")
        phases = sorted(about["phases"], key=lambda phase: phase["index"])
        lists = {p["id"]: site.listing("submissions/", phase=p["id"]) for p in phases}
        by_phase = {key: sorted(own, key=lambda s: s["id"]) for key, own in lists.items()}
        submissions = Submissions(phases, by_phase)
        chosen = _choose(submissions, phase)
        for warning in submissions.warnings(chosen):
            echo(f"Warning: {warning}")
        board = _board(about)
        entries = _entries(submissions.standing(chosen), board)
        names = [*(entry.file for entry in entries), LEADERBOARD, MANIFEST]
        refuse_overwrite((folder / name for name in names), lambda path: path.name in ours, force)
        title = printable(chosen["name"], 100)
        image = about.get("docker_image", "")
        collection = Collection(folder, site.origin, int(competition), title, image, entries)
        with claimed_folder(folder) as new:
            _download(site, entries, new, echo)
            (new / LEADERBOARD).write_bytes(as_csv(_rows(entries, board)).encode())
            (new / MANIFEST).write_text(collection.as_json())
            for name in ours.difference(names):
                (folder / name).unlink(missing_ok=True)
            for name in names:
                (new / name).replace(folder / name)
    except ServerError as error:
        link = f"{site.origin}/competitions/{int(competition)}/"
        raise ServerError(f"{error}\nThe competition's address is {link}") from None
    for later in () if phase else phases[phases.index(chosen) + 1 :]:
        if has_begun(later):
            name = printable(later["name"], 100)
            echo(f"Warning: the {name} phase has begun but has no scores yet; collect again later")
    return collection


def _choose(submissions: Submissions, wanted: str | None) -> Reply:
    phases = list(reversed(submissions.phases))
    if wanted:
        names = printable(", ".join(phase["name"] for phase in submissions.phases), 500)
        phases = [phase for phase in phases if phase["name"].casefold() == wanted.casefold()]
        if not phases:
            raise UsageError(f"--phase {wanted!r}: the competition's phases are {names}")
    for phase in sorted(phases, key=has_begun, reverse=True):
        if submissions.standing(phase):
            return phase
    is_filled = any(s["on_leaderboard"] for p in phases for s in submissions.by_phase[p["id"]])
    cause = (
        " that was made within its phase's dates; collect later"
        if is_filled
        else ", as far as this account can see; collect later, with an organiser's token"
    )
    warnings = "".join(f"\n{warning}" for warning in submissions.warnings(phases[0]))
    whose = f" of {wanted}" if wanted else ""
    raise UsageError(f"no submission stands on the leaderboard{whose}{cause}{warnings}")


def _board(competition: Reply) -> Reply:
    """Return the leaderboard's definition, which the server shows to any organiser."""
    if not competition.get("leaderboards"):
        raise ServerError("the server shows no leaderboard; collect with an organiser's token")
    board: Reply = competition["leaderboards"][0]
    return board


def _entries(standing: Sequence[Reply], board: Reply) -> list[Collected]:
    files = file_names(sorted(submission["owner"] for submission in standing), ".zip")
    return [
        Collected(s["owner"], files[s["owner"]], s["id"], s["created_when"], scores)
        for s, scores in ranked(standing, board)
    ]


def _rows(entries: Sequence[Collected], board: Reply) -> Iterator[Sequence[object]]:
    columns = sorted(board["columns"], key=lambda column: column["index"])
    yield ["Username", *(column["title"] for column in columns), "Submission"]
    for entry in entries:
        yield [entry.owner, *(entry.scores.get(c["key"], "") for c in columns), entry.submission]


def _download(site: Server, entries: Sequence[Collected], folder: Path, echo: Echo) -> None:
    ordered = sorted(entries, key=lambda entry: entry.submission)
    size = math.ceil(len(entries) / MOST_CALLS)
    for start in range(0, len(entries), size):
        some = ordered[start : start + size]
        numbers = [entry.submission for entry in some]
        files = site.call("POST", "submissions/download_many/", json={"pks": numbers})
        files.sort(key=lambda file: file["name"].partition("_")[0].zfill(20))  # as in ID_OWNER_...
        for count, (entry, file) in enumerate(zip(some, files), start + 1):
            site.patiently(partial(_save, file["url"], folder / entry.file))
            echo(f"[{count}/{len(entries)}] {entry.file}")


def _save(url: str, path: Path) -> None:
    with path.open("wb") as copy:
        copy.writelines(download(url, 2 * MAX_SUBMISSION_BYTES))
