"""Submitting the baselines and the sample to a new competition, to show that it works."""

from __future__ import annotations

import textwrap
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from driftcup_ingestion import Echo, UsageError, printable, stock_tag

from ... import kit
from ..._util.staging import temporary_folder
from ...submissions.pack import pack
from ..reaching import ServerError
from .client import Reply, Server, download
from .phase_dates import ENDED, outside_dates
from .uploads import Uploads

# Codabench keeps an account's last entry on the board, so the strongest goes last.
ENTRIES = {
    **{name: f"baselines/{name}" for name in ("prior", "static", "refit_last", "refit_all")},
    "sample": "sample_code_submission",
}
SECONDS_FOR_SCORES = 120  # a worker reports Finished before it sends them


@dataclass
class TrialEntries:
    """Submits each entry to the first phase, unless the server shows that it has it."""

    site: Server
    uploads: Uploads
    competition: Reply
    echo: Echo

    def __post_init__(self) -> None:
        self._phase = min(self.competition["phases"], key=lambda phase: phase["index"])

    def run(self) -> dict[str, dict[str, float]]:
        """Return each one's scores, as far as the quota goes. One that failed has none."""
        earlier = self._submitted()
        missing = [name for name in ENTRIES if _file(name) not in earlier]
        left_out = missing[: max(0, len(missing) - _quota(self._phase))]
        if left_out:
            self.echo(f"The phase's limit on submissions leaves out {', '.join(left_out)}")
        scores = {}
        names = [name for name in ENTRIES if name not in left_out]
        for name in names:
            number = earlier.get(_file(name)) or self._submit(name)
            if not number:
                break
            entry = self._await(name, number)
            scores[name] = self._judge(name, entry)
            if not entry["scores"]:  # then the set-up is at fault, and the others would fail too
                if rest := names[len(scores) :]:
                    self.echo(f"After that failure, {', '.join(rest)} were not tried")
                break
        if scores and (when := outside_dates(self._phase)):
            self.echo(f"Note: `collect` will leave out entries that were made {when}")
        return scores

    def _submitted(self) -> dict[str, int]:
        return {
            entry["filename"]: entry["id"]
            for entry in self.site.listing("submissions/", phase=self._phase["id"])
            if entry["owner"] == self.competition["created_by"] and entry["status"] not in ENDED[1:]
        }

    def _submit(self, name: str) -> int | None:
        """Return the new entry's id, or None if the phase is not open."""
        with temporary_folder() as temporary:
            packed = self._pack(name, temporary / _file(name))
            key, _ = self.site.patiently(partial(self.uploads.add, packed, "submission"))
        tasks = [task["id"] for task in self._phase["tasks"]]
        entry = {"data": key, "phase": self._phase["id"], "tasks": tasks}

        def enter() -> int:
            known = self._submitted().get(_file(name))
            return known or int(self.site.call_once("POST", "submissions/", json=entry)["id"])

        try:
            number = self.site.patiently(enter)
        except ServerError as error:
            if not (error.status == 400 and (when := outside_dates(self._phase))):
                raise
            self.echo(
                f"The trial entries are left out, since the server takes none {when}. While the "
                "phase is open, the same command tries them."
            )
            return None
        self.uploads.entered.add(key)
        return number

    def _pack(self, name: str, target: Path) -> Path:
        source = kit.ROOT / ENTRIES[name]
        image = stock_tag(self.competition.get("docker_image", ""))
        if name == "sample" and image:
            self.echo(f"{name:<10}  packing it for {image}, which can take minutes ...")
            try:
                return pack(source, target, with_packages=True, image=image, quiet=True)
            except UsageError as error:
                self.echo(f"Warning: the sample goes without its packages, since {error}")
        return pack(source, target, quiet=True)

    def _await(self, name: str, number: int) -> Reply:
        shown = ""
        finished = float("inf")
        for _ in self.site.polls(f"run {name} (is a worker serving the queue?)"):
            entry: Reply = self.site.call("GET", f"submissions/{number}/")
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
        return entry

    def _judge(self, name: str, entry: Reply) -> dict[str, float]:
        """Say how an entry did. One that is scored may still have failed on some batches."""
        logs = self._logs(entry["id"])
        scores = self._show(name, entry, logs)
        if any("out of time" in text for text in logs.values()):
            self.echo("To give it longer, raise the dataset's time_budget, and bundle again")
        return scores

    def _show(self, name: str, entry: Reply, logs: dict[str, str]) -> dict[str, float]:
        if entry["status"] != "Finished" or not entry["scores"]:
            details = printable(entry.get("status_details") or "", 500)
            self.echo(f"{name:<10}  FAILED, with no scores. {details}")
            for text in dict.fromkeys(filter(None, logs.values())):
                title = next(title for title in logs if logs[title] == text)
                self._quote(f"{title}:\n{text[-1500:]}")
            return {}
        report = logs.get("scoring_stdout", "")
        if "the worst score" in report:
            self.echo(f"{name:<10}  FAILED, though it is on the leaderboard:")
            self._quote(report)
            return {}
        boards = self.competition.get("leaderboards") or ()
        titles = {c["key"]: c["title"] for board in boards for c in board["columns"]}
        columns = sorted(entry["scores"], key=lambda column: column.get("index", 0))
        scores = {column["column_key"]: float(column["score"]) for column in columns}
        cells = (f"{titles.get(key, key)} {value:g}" for key, value in scores.items())
        self.echo(printable(f"{name:<10}  {'  '.join(cells)}", 2000))
        notes = (line.strip() for line in report.splitlines() if line.startswith("  note: "))
        for note in dict.fromkeys(notes):
            self._quote(note)
        return scores

    def _logs(self, number: int) -> dict[str, str]:
        logs = self.site.call("GET", f"submissions/{number}/get_details/").get("logs", ())
        return {log["name"]: self.site.patiently(partial(_text, log["data_file"])) for log in logs}

    def _quote(self, text: str) -> None:
        self.echo(textwrap.indent(printable(text, 2000), "    "))


def _text(url: str) -> str:
    return b"".join(download(url, 1 << 20)).decode(errors="replace").strip()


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
