"""``driftcup collect``: a phase's standing submissions and its leaderboard, in a folder."""

from __future__ import annotations

import csv
import io
from contextlib import suppress
from datetime import datetime, timezone

from dateutil.parser import isoparse

from driftcup_ingestion.errors import UsageError
from driftcup_ingestion.submission import MAX_BYTES

from ..arguments import as_path
from ..comparison.collection import LEADERBOARD, MANIFEST, Collected, Collection, read_collection
from ..console import Echo, printable, progress_printer
from ..files import as_csv, file_names
from ..kit import PathLike
from ..staging import claimed_folder
from .publishing import ENDED
from .server import Reply, Server, download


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

    The token, an organiser's, comes from ``CODABENCH_TOKEN`` or is asked for.

    Parameters
    ----------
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
    echo, folder = progress_printer(quiet), as_path(out, "out")
    earlier = read_collection(folder)
    ours = {MANIFEST, LEADERBOARD, *(e.file for e in earlier.entries)} if earlier else set()
    site = Server(server, echo)
    site.log_in()
    page = f"competitions/{int(competition)}/"
    about = site.call("GET", page)
    chosen, submissions = _choose(site, about["phases"], phase)
    board = site.request("GET", f"{page}results.csv", params={"phase": chosen["id"]}).content
    standing = {s["owner"]: s for s in submissions if s["on_leaderboard"]}
    files = file_names(sorted(standing), ".zip")
    entries = [_collected(standing[owner], file) for owner, file in files.items()]
    names = [*(entry.file for entry in entries), LEADERBOARD, MANIFEST]
    for path in (folder / name for name in names if name not in ours and not force):
        if path.exists():
            raise UsageError(f"{path} already exists; choose another --out, or pass --force")

    title = printable(chosen["name"], 100)
    collection = Collection(
        folder, site.origin, int(competition), title, about.get("docker_image", ""), entries
    )
    with claimed_folder(folder) as partial:
        for count, entry in enumerate(entries, 1):
            (file,) = site.call(
                "POST", "submissions/download_many/", json={"pks": [entry.submission]}
            )
            with (partial / entry.file).open("wb") as copy:
                copy.writelines(download(file["url"], 2 * MAX_BYTES))
            echo(f"[{count}/{len(entries)}] {entry.file}")
        rows = csv.reader(io.StringIO(board.decode("utf-8-sig", "replace"), newline=""))
        (partial / LEADERBOARD).write_bytes(as_csv([*map(_typed, row)] for row in rows).encode())
        (partial / MANIFEST).write_text(collection.as_json())
        for name in ours.difference(names):
            (folder / name).unlink(missing_ok=True)
        for name in names:
            (partial / name).replace(folder / name)
    _warn(chosen, submissions, standing, echo)
    now = datetime.now(timezone.utc)
    for later in () if phase else about["phases"]:
        if later["index"] > chosen["index"] and isoparse(later["start"]) < now:
            name = printable(later["name"], 100)
            echo(f"Warning: the {name} phase has begun but has no scores yet; collect again later")
    return collection


def _choose(site: Server, phases: list[Reply], wanted: str | None) -> tuple[Reply, list[Reply]]:
    """Return a phase with its submissions, oldest first."""
    phases = sorted(phases, key=lambda phase: -phase["index"])
    if wanted:
        names = printable(", ".join(phase["name"] for phase in reversed(phases)), 500)
        phases = [phase for phase in phases if phase["name"].casefold() == wanted.casefold()]
        if not phases:
            raise UsageError(f"--phase {wanted!r}: the competition's phases are {names}")
    now = datetime.now(timezone.utc)
    for phase in sorted(phases, key=lambda phase: isoparse(phase["start"]) > now):
        submissions = site.listing("submissions/", phase=phase["id"])
        if any(submission["on_leaderboard"] for submission in submissions):
            return phase, sorted(submissions, key=lambda submission: submission["id"])
    raise UsageError(
        f"no submission stands on the leaderboard{f' of {wanted}' if wanted else ''}, as far as "
        "this account can see; collect later, with an organiser's token"
    )


def _collected(submission: Reply, file: str) -> Collected:
    scores = {score["column_key"]: float(score["score"]) for score in submission["scores"]}
    return Collected(
        submission["owner"], file, submission["id"], submission["created_when"], scores
    )


def _typed(cell: str) -> object:
    """Tell numbers from text, so that only text is kept from becoming a formula."""
    with suppress(ValueError):
        return float(cell)
    return cell


def _warn(phase: Reply, submissions: list[Reply], standing: dict[str, Reply], echo: Echo) -> None:
    def made(owner: str) -> datetime:
        return isoparse(standing[owner]["created_when"])

    start, end = isoparse(phase["start"]), phase.get("end") and isoparse(phase["end"])
    running = {s["owner"] for s in submissions if s["status"] not in ENDED}
    groups = {
        "a submission is still running, so collect again later": running,
        "no submission stands": {s["owner"] for s in submissions} - set(standing) - running,
        "the standing submission came after the phase's end": {
            o for o in standing if end and made(o) > end
        },
        "the standing submission came before the phase's start": {
            o for o in standing if made(o) < start
        },
    }
    for text, owners in groups.items():
        if owners:
            echo(f"Warning: {text}: {printable(', '.join(sorted(owners)), 2000)}")
