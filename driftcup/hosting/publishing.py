"""``driftcup publish``: from a bundle to a competition that is shown to work."""

from __future__ import annotations

import hashlib
import secrets
import textwrap
import time
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from driftcup_ingestion.errors import UsageError

from .. import kit
from ..arguments import as_path
from ..checks.bundle_rules import check_bundle
from ..console import Echo, printable, progress_printer
from ..kit import PathLike
from ..staging import temporary_folder
from .exposure import Exposure, try_hidden_files
from .packing import pack
from .server import Reply, Server, ServerError, download

# Codabench keeps an account's last entry on the board, so the strongest goes last.
ENTRIES = {
    **{name: f"baselines/{name}" for name in ("prior", "static", "refit_last", "refit_all")},
    "sample": "sample_code_submission",
}
ENDED = ("Finished", "Failed", "Cancelled")
SECONDS_FOR_SCORES = 120  # a worker reports Finished before it sends them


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
        Whether every entry was scored, and the competition was opened if that was asked.
    """

    competition: int
    link: str
    public: bool
    auto_approve: bool
    scores: dict[str, dict[str, float]]
    exposure: Exposure
    ok: bool

    def __repr__(self) -> str:
        state = (
            f"Competition {self.competition} is public: {self.link}"
            if self.public
            else f"Competition {self.competition} is private. Invite people with {self.link}\n"
            "or open it to all by running this again with --public."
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

    The token comes from ``CODABENCH_TOKEN``, or is asked for. Called again with the same file, it
    goes on where it stopped; a bundle that was made anew becomes a new competition.

    Parameters
    ----------
    public
        List the competition for everyone, provided that all went well.
    force
        Do so even if the server hands out the hidden files.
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
    echo, path = progress_printer(quiet), as_path(bundle, "bundle")
    _check(path, echo)
    site = Server(server, echo)
    site.log_in()
    publisher = _Publisher(site, wait, echo)
    page = f"competitions/{publisher.create(path)}/"
    competition = site.call("GET", page)
    echo(f"Competition {competition['id']}: {printable(competition['title'], 300)}")
    if submit and try_hidden_files(site, competition).files:
        echo("Warning: this server hands out the hidden files; more on that at the end")
    scores = publisher.prove(competition) if submit else {}
    exposure, ok = try_hidden_files(site, competition), all(scores.values())
    is_public = competition["published"]
    if public and not is_public:
        if not ok:
            echo("Not opened to the public, since an entry failed.")
        elif exposure.files and not force:
            echo("Not opened to the public, since its labels would be too; --force opens it.")
        else:
            is_public = site.call("POST", f"{page}toggle_publish/")["published"]
    return Publication(
        competition=competition["id"],
        link=f"{site.origin}/{page}"
        + ("" if is_public else f"?secret_key={competition['secret_key']}"),
        public=is_public,
        auto_approve=bool(competition.get("registration_auto_approve")),
        scores=scores,
        exposure=exposure,
        ok=ok and (is_public or not public),
    )


def _check(path: Path, echo: Echo) -> None:
    if not zipfile.is_zipfile(path):
        raise UsageError(f"{path} is no zip; give the file that `driftcup bundle` wrote")
    report = check_bundle(path)
    if not report.ok:
        raise UsageError(f"the server would refuse this bundle, or it is unsafe:\n{report}")
    with zipfile.ZipFile(path) as archive:
        if "version" not in yaml.safe_load(archive.read("competition.yaml")):
            raise UsageError(f"{path} is for CodaLab; upload it there by hand")
    for finding in report.findings:
        echo(f"Warning: {finding.message}")


@dataclass
class _Publisher:
    """Takes each step unless the server shows it done, so nothing is kept on this machine."""

    site: Server
    minutes: float
    echo: Echo

    def create(self, bundle: Path) -> int:
        """Return the id of the bundle's competition, uploading it if there is none."""
        mark = f"driftcup {_digest(bundle)}"
        for _ in self._polls("unpack an earlier upload (you can delete that under Resources)"):
            uploads = self.site.listing("datasets/", _type="bundle", search=mark)
            uploads = [upload for upload in uploads if upload["name"].startswith(mark)]
            for made in (upload["competition"] for upload in uploads if upload.get("competition")):
                self.echo("This bundle is on the server already")
                return int(made["id"])
            # The server notes the size once it starts to unpack. When done it adds the title to
            # the name, which stays if the competition is deleted, or else it removes the upload.
            if not any(
                upload.get("file_size") and " - " not in upload["name"] for upload in uploads
            ):
                break
        self.echo(f"Uploading {bundle.name} ({bundle.stat().st_size / 2**20:.1f} MB) ...")
        _, job = self.site.upload(
            bundle, "competition_bundle", name=f"{mark} {secrets.token_hex(4)}"
        )
        for _ in self._polls("unpack the bundle"):
            state = self.site.call("GET", f"competitions/{job['status_id']}/creation_status/")
            if state["status"] in ENDED:
                break
        if state["status"] != "Finished":
            details = printable(str(state.get("details")), 2000).strip()
            remedy = "set mean_rank: false" if "avg_rank" in details else "correct that"
            raise ServerError(
                f"the server refused the bundle: {details}\n{remedy}, and bundle again"
            )
        return int(state["resulting_competition"])

    def prove(self, competition: Reply) -> dict[str, dict[str, float]]:
        """Submit the trial entries one by one, as far as the quota goes, until one fails."""
        phase = min(competition["phases"], key=lambda phase: phase["index"])
        boards = competition.get("leaderboards") or ()
        titles = {c["key"]: printable(c["title"], 40) for board in boards for c in board["columns"]}
        earlier = {
            entry["filename"]: entry["id"]
            for entry in self.site.listing("submissions/", phase=phase["id"])
            if entry["owner"] == competition["created_by"] and entry["status"] not in ENDED[1:]
        }
        missing = [name for name in ENTRIES if _file(name) not in earlier]
        left_out = missing[: max(0, len(missing) - _quota(phase))]
        if left_out:
            self.echo(f"The phase's limit on submissions leaves out {', '.join(left_out)}")
        scores = {}
        for name in (name for name in ENTRIES if name not in left_out):
            scores[name] = self._await(name, earlier.get(_file(name)) or self._submit(name, phase))
            if not scores[name]:
                break
            cells = (f"{titles.get(key, key)} {value:.4f}" for key, value in scores[name].items())
            self.echo(f"{name:<10}  {'  '.join(cells)}")
        return scores

    def _submit(self, name: str, phase: Reply) -> int:
        with temporary_folder() as temporary:
            packed = pack(kit.ROOT / ENTRIES[name], temporary / _file(name), quiet=True)
            key, _ = self.site.upload(packed, "submission")
        entry = {
            "data": key,
            "phase": phase["id"],
            "tasks": [task["id"] for task in phase["tasks"]],
        }
        return int(self.site.call("POST", "submissions/", json=entry)["id"])

    def _await(self, name: str, number: int) -> dict[str, float]:
        shown, finished = "", float("inf")
        for _ in self._polls(f"run {name} (is a worker serving the queue?)"):
            entry = self.site.call("GET", f"submissions/{number}/")
            status = printable(entry["status"], 40)
            if status == "Finished":
                finished = min(finished, time.monotonic())
                if entry.get("on_leaderboard", True) and entry["scores"]:
                    break
                if time.monotonic() > finished + (5 if entry["scores"] else SECONDS_FOR_SCORES):
                    break
            elif status in ENDED:
                break
            elif status != shown and status in ("Submitted", "Running"):
                self.echo(f"{name:<10}  {(shown := status).lower()} ...")
        columns = sorted(entry["scores"], key=lambda column: column.get("index", 0))
        scores = {column["column_key"]: float(column["score"]) for column in columns}
        if status == "Finished" and scores:
            return scores
        details = printable(entry.get("status_details") or "", 500)
        self.echo(f"{name:<10}  FAILED, with no scores. {details}")
        for log in self.site.call("GET", f"submissions/{number}/get_details/").get("logs", ()):
            text = b"".join(download(log["data_file"], 1 << 20)).decode(errors="replace").strip()
            if text:
                tail = printable(f"{log['name']}:\n{text[-1500:]}", 1600)
                self.echo(textwrap.indent(tail, "    "))
        return {}

    def _polls(self, task: str) -> Iterator[None]:
        started = time.monotonic()
        while True:
            yield
            if (waited := time.monotonic() - started) > 60 * self.minutes:
                raise ServerError(
                    f"after {self.minutes:g} minutes the server has yet to {task}; run the same "
                    "command again to go on waiting"
                )
            time.sleep(min(5, 0.2 + waited / 10))


def _file(name: str) -> str:
    return f"driftcup_{name}.zip"


def _quota(phase: Reply) -> int:
    """Return how many more submissions the phase takes from this account today."""
    left = [
        phase[f"max_submissions_{per}"] - (phase.get(f"used_submissions_{per}") or 0)
        for per in ("per_day", "per_person")
        if phase.get("has_max_submissions") and phase.get(f"max_submissions_{per}")
    ]
    return min([len(ENTRIES), *left])


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()[:24]
