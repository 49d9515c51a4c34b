"""Checking a bundle against the rules in Codabench's and CodaLab's source."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

import yaml
from dateutil import parser
from PIL import Image

from driftcup_ingestion import (
    DataError,
    EscapeError,
    TooLargeError,
    open_entries,
    safe_entries,
    without_links,
    write_entries,
)

from .._util.check_report import Finding, Report
from .._util.staging import temporary_folder
from .bundle_data import (
    PAGES,
    PARTS,
    Parts,
    batches_labelled,
    data_faults,
    is_outdated,
    vault_fault,
)

SHARED_QUEUE_SECONDS = 600
MAX_BYTES = 200 << 30
MAX_FILES = 200_000
COMPUTATIONS = ("avg", "sum", "min", "max", "avg_rank")
CODALAB_KEYS = {
    *("title", "description", "image", "html", "phases", "leaderboard", "admin_names", "reward"),
    *("start_date", "end_date", "has_registration", "competition_docker_image", "url_redirect"),
    *("force_submission_to_leaderboard", "disallow_leaderboard_modifying", "anonymous_leaderboard"),
    *("enable_detailed_results", "enable_forum", "enable_teams", "enable_per_submission_metadata"),
    *("allow_teams", "allow_organizer_teams", "allow_public_submissions", "require_team_approval"),
    *("hide_top_three", "hide_chart", "show_datasets_from_yaml", "published"),
}
CODALAB_PHASE_KEYS = {
    *PARTS,
    *("phasenumber", "label", "description", "start_date", "color", "datasets", "starting_kit"),
    *("public_data", "is_scoring_only", "auto_migration", "execution_time_limit"),
    *("max_submissions", "max_submissions_per_day", "max_submission_size", "phase_never_ends"),
    *("leaderboard_management_mode", "force_best_submission_to_leaderboard"),
}
_ATOM = r"[-!#$%&'*+/=?^_`{}|~0-9A-Za-z]+"
_LABEL = r"[^\W_](?:(?:[^\W_]|-){0,61}[^\W_])?"
FORMS = {
    "contact_email": (
        rf"(?=.{{,256}}$){_ATOM}(\.{_ATOM})*@(({_LABEL}\.)+(?=..){_LABEL}|localhost)",
        "one plain address",
    ),
    "queue": (r"(-?[0-9a-fA-F]){32}", "the queue's vhost, a UUID on the server's Queues page"),
}
DESCRIBING = re.compile(r"^metadata|_public\.info$|^driftcup_scoring/metrics\.py$")
OUTDATED = Finding(
    "warning",
    "outdated",
    "an earlier driftcup made this bundle, so a submission can read its test rows, and work out "
    "labels from its reports; run `driftcup bundle` again",
)
Definition = dict[str, Any]


def check_bundle(path: Path) -> Report:
    """Check a bundle, zipped or not. ``version: 2`` means Codabench, and its absence CodaLab."""
    report = Report(f"bundle {path}")
    with temporary_folder() as temporary:
        root = path if path.is_dir() else temporary
        try:
            if not path.is_dir():
                _extract(path, root, report)
            if not (root / "competition.yaml").is_file():
                report.error("layout", "competition.yaml must be at the top; zip without a folder")
            elif report.ok:
                definition = yaml.safe_load((root / "competition.yaml").read_bytes())
                codabench = "version" in definition or "tasks" in definition
                (_Codabench if codabench else _CodaLab)(root, report).check(definition)
        except (yaml.YAMLError, zipfile.BadZipFile) as error:
            report.error("layout", f"the bundle cannot be read: {error}")
        except TooLargeError as limit:
            report.error("layout", f"the bundle unpacks to more than {limit}")
        except EscapeError as name:
            report.error("layout", f"{name} leads out of the bundle's folder; zip it again")
        except DataError as error:
            report.error("format", str(error))
        except (AttributeError, TypeError, ValueError, OverflowError) as error:
            report.error("layout", f"competition.yaml has a value of the wrong sort ({error})")
    return report


def _extract(path: Path, root: Path, report: Report) -> None:
    if not zipfile.is_zipfile(path):
        raise zipfile.BadZipFile("the platforms take only a zip")
    with open_entries(path) as listed:
        entries = safe_entries(listed, MAX_BYTES, MAX_FILES)
        write_entries(without_links(entries), root)
    first = next((str(name) for name in entries if ".yaml" in str(name)), "")
    if not first.endswith("competition.yaml"):
        report.warn("layout", f"CodaLab would take {first} for the definition; zip it later")


class _Rules:
    """The checks that both platforms share."""

    def __init__(self, root: Path, report: Report) -> None:
        self.root = root
        self.report = report

    def require(self, mapping: Definition, keys: Sequence[str], place: str) -> bool:
        missing = [key for key in keys if mapping.get(key) in (None, "", [], {})]
        if missing:
            self.report.error("required", f"{place} lacks {', '.join(missing)}; add it")
        return not missing

    def unique(self, values: Sequence[Any], what: str) -> None:
        if len(set(values)) < len(values):
            self.report.error("unique", f"{what} must all differ; found {list(values)}")

    def short(self, text: Any, limit: int, what: str) -> None:
        if len(str(text)) > limit:
            self.report.error("length", f"{what} is over {limit} characters; shorten it")

    def file(self, name: str) -> Path | None:
        path = self.root / name
        if not path.exists() or (path.is_file() and not path.stat().st_size):
            self.report.error("files", f"{name} is missing from the bundle, or empty")
            return None
        return path

    def image(self, name: str) -> None:
        path = self.file(name)
        try:
            if path:
                with Image.open(path) as logo:  # Codabench makes its icon so
                    logo.resize((100, 100 * logo.height // logo.width)).save(io.BytesIO(), "PNG")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            self.report.error(
                "image",
                f"no icon can be made of {name}; use a PNG or JPEG in RGB, not a thin strip",
            )

    def docker_image(self, name: str) -> None:
        if re.fullmatch(r"|codalab/codalab-legacy(:(latest|py3|py37))?", name):
            self.report.error("image", "that Docker image's Python is too old; name one with 3.9+")

    def contents(self, name: str) -> dict[str, bytes]:
        """List a part's files. Only those that describe a program or a dataset are read."""
        path = self.file(name)
        if not path:
            return {}
        if path.is_dir():
            files = {p.relative_to(path).as_posix(): p for p in path.rglob("*") if p.is_file()}
            return {n: p.read_bytes() if DESCRIBING.search(n) else b"" for n, p in files.items()}
        with zipfile.ZipFile(path) as archive:
            return {n: archive.read(n) if DESCRIBING.search(n) else b"" for n in archive.namelist()}

    def parts(self, task: Definition, metadata_names: Sequence[str]) -> Parts:
        """Check a task's programs and data, and return the files in each."""
        parts = {part: self.contents(task[part]) for part in PARTS if task.get(part)}
        for program in (part for part in PARTS[:2] if parts.get(part)):
            text = next((parts[program][n] for n in metadata_names if n in parts[program]), b"")
            command = (yaml.safe_load(text) or {}).get("command", "")
            if not command:
                self.report.error(
                    "program", f"{task[program]} needs a metadata file with a command at its top"
                )
            if "$input_data" in command:
                self.report.error("program", f"{task[program]}: write $input, not $input_data")
        for rule, message in data_faults(task, parts):
            self.report.error(rule, message)
        if is_outdated(parts) and OUTDATED not in self.report.findings:
            self.report.findings.append(OUTDATED)
        return parts


class _Codabench(_Rules):
    def check(self, top: Definition) -> None:
        if str(top.get("version")) != "2":
            self.report.error("version", "a Codabench bundle needs `version: 2`")
        keys = ("title", "image", "terms", "pages", "tasks", "phases", "leaderboards")
        if not self.require(top, keys, "competition.yaml"):
            return
        self.short(top["title"], 256, "the title")
        self.image(top["image"])
        self.docker_image(top.get("docker_image", ""))
        self.short(top.get("docker_image", ""), 128, "docker_image")
        for key, (pattern, what) in FORMS.items():
            if top.get(key) and not re.fullmatch(pattern, str(top[key])):
                self.report.error(key, f"{key} is {top[key]!r}; give {what}, or leave it empty")
        self.file(top["terms"])
        for page in top["pages"]:
            if self.require(page, ("title", "file"), "a page"):
                self.short(page["title"], 255, "a page's title")
                self.file(page["file"])
        for key in ("make_programs_available", "make_input_data_available"):
            if top.get(key):
                self.report.error(
                    "labels", f"{key} offers hidden data for download; set it to false"
                )
        self.unique([task.get("index") for task in top["tasks"]], "task indexes")
        for task in top["tasks"]:
            if "key" not in task and self.require(
                task, ("index", "name", "scoring_program"), "a task"
            ):
                self._task(task)
        self._phases(top)
        self._leaderboard(top["leaderboards"][0])

    def _task(self, task: Definition) -> None:
        parts = self.parts(task, ("metadata.yaml", "metadata"))
        if task.get("ingestion_only_during_scoring"):
            self.report.error("program", "ingestion_only_during_scoring fails on newer workers")
        if "ingestion_program" in parts and (fault := vault_fault(parts)):
            self.report.error("labels", f"{task['ingestion_program']} {fault}; bundle again")

    def _phases(self, top: Definition) -> None:
        ended: datetime | None = datetime.min
        for phase in top["phases"]:
            if not self.require(phase, ("name", "start", "tasks"), "a phase"):
                return
            name = phase["name"]
            if not set(phase["tasks"]) <= {task.get("index") for task in top["tasks"]}:
                self.report.error("phases", f"the {name} phase names a task that does not exist")
            if phase is top["phases"][0] and phase.get("auto_migrate_to_this_phase"):
                self.report.error("phases", "nothing can migrate to the first phase")
            if not ended or self._moment(phase["start"]) <= ended:
                self.report.error("phases", f"the phase before {name} must end before it starts")
            ended = self._moment(phase["end"]) if phase.get("end") else None
            self.short(name, 256, "a phase's name")
            self._limits(phase, own_queue=bool(top.get("queue")))
            for key in ("starting_kit", "public_data"):
                if key in phase:
                    self.file(phase[key])

    def _limits(self, phase: Definition, own_queue: bool) -> None:
        for key in ("execution_time_limit", "max_submissions", "max_submissions_per_day"):
            if not 0 <= int(phase.get(key) or 0) < 2**31:
                self.report.error("phases", f"{key} must be from 0 to {2**31 - 1:,}; lower it")
        if (
            seconds := phase.get("execution_time_limit", 0)
        ) > SHARED_QUEUE_SECONDS and not own_queue:
            self.report.warn(
                "time limit",
                f"the {phase['name']} phase needs {seconds} s, but a shared queue may silently "
                f"stop a job at {SHARED_QUEUE_SECONDS} s; lower the time budgets or use your own "
                "queue",
            )

    def _moment(self, value: Any) -> datetime:
        if isinstance(value, datetime):
            self.report.warn("phases", f"quote {value}, or Codabench cuts it back to midnight")
        text = f"{value:%Y-%m-%d}" if isinstance(value, date) else value
        return parser.parse(text, ignoretz=True)

    def _leaderboard(self, board: Definition) -> None:
        if not self.require(board, ("title", "key", "columns"), "the leaderboard"):
            return
        self.short(board["title"], 64, "the leaderboard's title")
        self.short(board["key"], 36, "the leaderboard's key")
        columns = board["columns"]
        if not all(
            self.require(column, ("title", "key", "index"), "a column") for column in columns
        ):
            return
        indexes = [column["index"] for column in columns]
        self.unique(indexes, "column indexes")
        self.unique([column["key"] for column in columns], "column keys")
        for column in columns:
            for key in ("title", "key"):
                self.short(column[key], 36, f"the column {key} {column[key]!r}")
            if column.get("computation") == "avg_rank":
                self.report.warn(
                    "mean rank",
                    "only Codabench servers from mid-2026 on have the mean rank, and v1.25 refuses "
                    "the upload; for such a one, set mean_rank: false and bundle again",
                )
            inputs = {int(index) for index in column.get("computation_indexes") or ()}
            if "computation" in column and not (
                column["computation"] in COMPUTATIONS and inputs and inputs <= set(indexes)
            ):
                self.report.error(
                    "leaderboard",
                    f"column {column['key']} needs a computation among {', '.join(COMPUTATIONS)} "
                    "and the indexes of other columns",
                )


class _CodaLab(_Rules):
    def check(self, top: Definition) -> None:
        self._known(top, CODALAB_KEYS, "competition.yaml")
        if not self.require(
            top, ("title", "image", "html", "phases", "leaderboard"), "competition.yaml"
        ):
            return
        self.image(top["image"])
        self.docker_image(top.get("competition_docker_image", ""))
        self.require(top["html"], PAGES, "html")
        for page in top["html"].values():
            self.file(page)
        for phase in top["phases"].values():
            self._known(phase, CODALAB_PHASE_KEYS, "a phase")
            if not self.require(phase, ("phasenumber", "label", "start_date", *PARTS), "a phase"):
                continue
            if phase.get("is_scoring_only", True):
                self.report.error("phases", "without `is_scoring_only: false` ingestion is skipped")
            if not all(phase[part].endswith(".zip") for part in PARTS):
                self.report.error("files", "CodaLab takes programs and data as zips only")
            if batches_labelled(self.parts(phase, ("metadata",))["ingestion_program"]):
                self.report.error(
                    "labels",
                    "a submission's command can read the ingestion program; keep labels out of it",
                )
        if self.require(top["leaderboard"], ("leaderboards", "columns"), "leaderboard"):
            columns = top["leaderboard"]["columns"]
            for key, column in columns.items():
                self.require(column, ("label", "leaderboard"), f"column {key}")
                fields = column.get("computed", {}).get("fields", key).split(",")
                if not {field.strip() for field in fields} <= set(columns):
                    self.report.error("leaderboard", f"column {key} is computed from unknown ones")

    def _known(self, mapping: Definition, keys: set[str], place: str) -> None:
        if unknown := sorted(set(mapping) - keys):
            self.report.error("unknown key", f"CodaLab refuses {', '.join(unknown)} in {place}")
