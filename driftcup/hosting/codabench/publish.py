"""``driftcup publish``: from a bundle to a competition that is shown to work."""

from __future__ import annotations

import zipfile
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import yaml

from driftcup_ingestion import Echo, UsageError, digest_file, printable, progress_printer

from ..._util.arguments import as_path
from ...checks.bundle_rules import OUTDATED, check_bundle
from ...kit import PathLike
from ..reaching import ServerError
from .client import Reply, Server
from .exposure import Exposure, try_dummies, try_hidden_files
from .phase_dates import ENDED
from .trial_entries import TrialEntries
from .uploads import BUNDLE, Uploads

IF_PUBLIC = "if the data is public anyway, pass --force"
INSTEAD = f"""Instead, you can
- publish on a Codabench that guards its files, as those from mid-2026 on do;
- bundle only data that may be public, and publish that with --force. At the end, fetch the entries
  with `driftcup collect`, and rank them on the hidden data with `driftcup compare`;
- take the zips by other means, and rank them with `driftcup compare`; or,
- {IF_PUBLIC}."""


@dataclass(frozen=True, repr=False)
class Publication:
    """A competition on a server.

    Attributes
    ----------
    competition, link
        Its id, and its address. While it is private, the address holds the key that invites.
    scores
        Each trial entry's leaderboard columns; empty for one that failed.
    ok
        Whether the labels are guarded or declared public, and no entry failed.
    """

    competition: int
    link: str
    public: bool
    auto_approve: bool
    scores: dict[str, dict[str, float]]
    exposure: Exposure
    ok: bool

    def __repr__(self) -> str:
        if not self.ok:
            failed = ", ".join(name for name, scores in self.scores.items() if not scores)
            cause = f"{failed} failed" if failed else "its labels may not be safe"
            return (
                f"FAILED: competition {self.competition} is not ready for participants, since "
                f"{cause}. It is at {self.link}\n{self.exposure}"
            )
        flags = "--public" if self.exposure.is_guarded else "--public --force"
        state = (
            f"Competition {self.competition} is public: {self.link}"
            if self.public
            else f"Competition {self.competition} is private. Invite people with {self.link}\n"
            f"or open it to all by running this again with {flags}."
        )
        approval = "" if self.auto_approve else "\nApprove each who joins, under Participants."
        return f"{state}{approval}\n{self.exposure}"


def publish(
    bundle: PathLike,
    server: str,
    *,
    public: bool = False,
    force: bool = False,
    submit: bool = True,
    wait: float = 60,
    quiet: bool = False,
) -> Publication:
    """Upload a bundle to Codabench, and submit the baselines and the sample to it.

    It first tries the server with a dummy file, and uploads no labels unless that is guarded.
    The token comes from ``CODABENCH_TOKEN``, or is asked for. Called again with the same file, it
    goes on where it stopped; a bundle that was made anew becomes a new competition.

    Parameters
    ----------
    bundle
        The zip that `driftcup.bundle` wrote.
    server
        The address of a Codabench, such as ``https://www.codabench.org``.
    public
        List the competition for everyone, provided that all went well.
    force
        The data is public anyway: go on even if the server or the bundle would give it away.
    submit
        Submit the trial entries.
    wait
        The most minutes to wait for the server at each step.

    Examples
    --------
    >>> bundle = driftcup.bundle("sample_data/stagger", "cup.zip", quiet=True)
    >>> driftcup.publish(bundle, server, submit=False, quiet=True).public
    False
    """
    echo = progress_printer(quiet)
    path = as_path(bundle, "bundle")
    _check(path, force, echo)
    site = Server(server, echo, wait)
    site.log_in()
    uploads = Uploads(site, f"driftcup {digest_file(path)[:24]}")
    link = ""
    try:
        exposure = try_dummies(uploads)
        if not (exposure.is_guarded or force):
            raise UsageError(_refusal(exposure, uploads))
        number = site.patiently(partial(_create, path, uploads, echo))
        link = f"{site.origin}/competitions/{number}/"
        competition = site.call("GET", f"competitions/{number}/")
        link = _link(site, competition, competition["published"])
        echo(f"Competition {number}, {printable(competition['title'], 300)}: {link}")
        exposure = try_hidden_files(site, competition) or exposure
        is_safe = exposure.is_guarded or force
        # An entry on the board can show the files' keys to anyone.
        scores = TrialEntries(site, uploads, competition, echo).run() if is_safe and submit else {}
        ok = is_safe and all(scores.values())
        is_public = competition["published"]
        if public and ok:
            is_public = site.patiently(partial(_open_to_all, site, number))
    except ServerError as error:
        where = f"\nThe competition is at {link}" if link else ""
        raise ServerError(f"{error}{where}") from None
    finally:
        site.minutes = min(site.minutes, 0.25)
        with suppress(ServerError):  # then the next call does it
            uploads.clear_strays()
    return Publication(
        competition=number,
        link=_link(site, competition, is_public),
        public=is_public,
        auto_approve=bool(competition.get("registration_auto_approve")),
        scores=scores,
        exposure=exposure,
        ok=ok,
    )


def _link(site: Server, competition: Reply, is_public: bool) -> str:
    page = f"{site.origin}/competitions/{competition['id']}/"
    return page if is_public else f"{page}?secret_key={competition['secret_key']}"


def _check(path: Path, force: bool, echo: Echo) -> None:
    if not zipfile.is_zipfile(path):
        raise UsageError(f"{path} is no zip; give the file that `driftcup bundle` wrote")
    report = check_bundle(path)
    if not report.ok:
        raise UsageError(f"the server would refuse this bundle, or it is unsafe:\n{report}")
    with zipfile.ZipFile(path) as archive:
        if "version" not in yaml.safe_load(archive.read("competition.yaml")):
            raise UsageError(f"{path} is for CodaLab; upload it there by hand")
    if OUTDATED in report.findings and not force:
        raise UsageError(f"{path}: {OUTDATED.message}, or {IF_PUBLIC}")
    for finding in report.findings:
        echo(f"Warning: {finding.message}")


def _refusal(exposure: Exposure, uploads: Uploads) -> str:
    cause = (
        "lets anyone download hidden files without logging in, as Codabench v1.25 does"
        if exposure.files
        else f"is not shown to guard hidden files ({exposure.doubt})"
    )
    earlier = _competition_of(uploads.found())
    done = (
        f"This bundle is there already, at {uploads.site.origin}/competitions/{earlier}/"
        if earlier
        else "No labels were uploaded."
    )
    again = "" if exposure.files else " If that may pass, run this again later."
    return f"{uploads.site.origin} {cause}. {done}{again}\n{INSTEAD}"


def _competition_of(uploads: list[Reply]) -> int | None:
    made = (u["competition"] for u in uploads if u["type"] == BUNDLE and u.get("competition"))
    return next((int(competition["id"]) for competition in made), None)


def _create(bundle: Path, uploads: Uploads, echo: Echo) -> int:
    """Return the id of the bundle's competition, uploading it if there is none."""
    site = uploads.site
    for _ in site.polls("unpack an earlier upload (you can delete that under Resources)"):
        found = [upload for upload in uploads.found() if upload["type"] == BUNDLE]
        if number := _competition_of(found):
            echo("This bundle is on the server already")
            return number
        # The server notes the size once it starts to unpack. When done it adds the title to the
        # name, which stays if the competition is deleted, or else it removes the upload.
        if not any(upload.get("file_size") and " - " not in upload["name"] for upload in found):
            break
    echo(f"Uploading {bundle.name} ({bundle.stat().st_size / 2**20:.1f} MB) ...")
    _, job = uploads.add(bundle, BUNDLE)
    for _ in site.polls("unpack the bundle"):
        state = site.call("GET", f"competitions/{job['status_id']}/creation_status/")
        if state["status"] in ENDED:
            break
    if state["status"] != "Finished":
        details = printable(str(state.get("details")), 2000).strip()
        remedy = "set mean_rank: false" if "avg_rank" in details else "correct that"
        raise ServerError(f"the server refused the bundle: {details}\n{remedy}, and bundle again")
    return int(state["resulting_competition"])


def _open_to_all(site: Server, number: int) -> bool:
    page = f"competitions/{number}/"
    is_open = site.call("GET", page)["published"]
    return bool(is_open or site.call_once("POST", f"{page}toggle_publish/")["published"])
