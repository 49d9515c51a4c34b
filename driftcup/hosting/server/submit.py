"""``driftcup submit``: send an entry to a ``driftcup serve``, and wait for its score."""

from __future__ import annotations

import getpass
import os
import re
import secrets
import time
import warnings
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests

from driftcup_ingestion import Echo, UsageError, locate, printable, progress_printer

from ..._util.arguments import as_path
from ..._util.staging import temporary_folder
from ...kit import PathLike
from ...submissions.pack import pack
from ..reaching import ServerError, UnreachedError, reaching, refusal

TOKEN = "DRIFTCUP_TOKEN"
TIMEOUT = (15, 300)
PASSING = (429, 502, 503, 504)
PATIENCE = 600  # seconds, for a server that has answered before
_LOOPBACK = re.compile(r"localhost|127(\.\d{1,3}){3}|::1")


@dataclass(frozen=True, repr=False)
class Submitted:
    """An entry on a server.

    Attributes
    ----------
    status
        ``waiting``, ``running``, ``scored``, ``failed`` or ``withdrawn``.
    score
        What the leaderboard ranks it by, once it is scored.
    is_whole
        False if it was scored, but failed on some batches.
    report
        All that the server tells of it.
    """

    entry: int
    status: str
    score: float | None
    is_whole: bool
    report: str

    @property
    def ok(self) -> bool:
        """Whether it has not failed, even in part."""
        return self.is_whole and self.status not in ("failed", "withdrawn")

    def __repr__(self) -> str:
        return printable(self.report, 100_000)


def submit(
    submission: PathLike,
    server: str,
    *,
    wait: bool = True,
    insecure: bool = False,
    quiet: bool = False,
) -> Submitted:
    """Send a submission to a competition that `serve` runs, and return its result.

    The token comes from ``DRIFTCUP_TOKEN``, or is asked for. The whole invitation link will do.

    Parameters
    ----------
    submission
        A zip, or a folder with ``model.py``, which is packed.
    server
        The competition's address.
    wait
        Wait for the score. Without it, return as soon as the server has the entry.
    insecure
        Send the token by plain http even to another machine.
    quiet
        Print no progress.

    Examples
    --------
    >>> driftcup.submit("baselines/static", "https://cup.example.org").score  # doctest: +SKIP
    0.1962
    """
    echo = progress_printer(quiet)
    path = locate(as_path(submission, "submission"))
    site = _Connection(server, insecure, echo)
    team = site.call("GET", "team")
    if team["refusal"]:
        raise UsageError(printable(team["refusal"], 1000))
    with temporary_folder() as folder:
        if path.suffix.lower() != ".zip" or path.is_dir():
            path = pack(path, folder / f"{path.name}.zip", quiet=True)
        if path.stat().st_size > team["max_upload_mb"] << 20:
            raise UsageError(
                f"{submission} zips to over the limit of {team['max_upload_mb']} MB; keep only the "
                "model's own files in it"
            )
        entry = site.call("POST", "entries", path, name=path.name, request=secrets.token_hex(16))
    number = int(entry["entry"])
    echo(printable(f"Uploaded as entry {number} of {team['team']}", 200))
    started = time.monotonic()
    said = ""
    while wait and entry["status"] in ("waiting", "running"):
        if entry["progress"] != said:
            echo(printable(said := entry["progress"], 200))
        time.sleep(min(5, 0.1 + (time.monotonic() - started) / 10))
        entry = site.call("GET", f"entries/{number}")
    return Submitted(number, entry["status"], entry["score"], entry["is_whole"], entry["report"])


class _Connection:
    """A server's API, as a team sees it. The token goes nowhere else."""

    def __init__(self, address: str, insecure: bool, echo: Echo) -> None:
        parts = urlsplit(address if "://" in address else f"//{address}")
        is_local = bool(_LOOPBACK.fullmatch(parts.hostname or ""))
        parts = parts._replace(scheme=parts.scheme or ("http" if is_local else "https"))
        if parts.fragment:
            raise UsageError(
                f"other programs can read a command line, so keep the token in {TOKEN}, and give "
                "--server the link's part before /join"
            )
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise UsageError("--server must be an address such as https://cup.example.org")
        if parts.scheme == "http" and not (is_local or insecure):
            raise UsageError(
                f"{parts.netloc} would get your token unencrypted; use https, or pass --insecure "
                "if you trust the network"
            )
        self._url = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
        self._session = requests.Session()
        # Or a proxy could carry the token off this machine, unencrypted.
        self._session.trust_env = not (is_local and parts.scheme == "http")
        self._token = _token()
        self._echo = echo
        self._has_answered = False

    def call(self, method: str, path: str, upload: Path | None = None, **query: str) -> Any:
        """Make a call, again and again while a server that was there is restarted."""
        deadline = time.monotonic() + PATIENCE
        has_said = False
        while True:
            try:
                return self._call(method, path, upload, query)
            except ServerError as error:
                may_pass = isinstance(error, UnreachedError) or error.status in PASSING
                if not (may_pass and self._has_answered):
                    raise
                cause = str(error).partition("; ")[0]
                if time.monotonic() > deadline:
                    raise ServerError(
                        f"{cause}; before you submit again, look at {self._url}/entries"
                    ) from None
                if not has_said:
                    self._echo(f"{cause}; trying again")
                has_said = True
                time.sleep(min(60, max(1, error.retry_after)))

    def _call(self, method: str, path: str, upload: Path | None, query: dict[str, str]) -> Any:
        with ExitStack() as stack, reaching(self._url):
            reply = self._session.request(
                method,
                f"{self._url}/api/{path}",
                params=query,
                data=stack.enter_context(upload.open("rb")) if upload else None,
                auth=self._sign,
                allow_redirects=False,
                timeout=TIMEOUT,
            )
        try:
            answer = reply.json()
            if reply.ok:
                _ = answer["team"]
                self._has_answered = True
                return answer
            text = printable(answer["error"], 1000)
        except (ValueError, KeyError, TypeError):
            text = (
                f"{self._url} answered {reply.status_code} {printable(reply.reason, 50)}, and not "
                "as `driftcup serve` does; check --server"
            )
        raise refusal(text, reply)

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _token() -> str:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", getpass.GetPassWarning)
            given = os.environ.get(TOKEN) or getpass.getpass("Your invitation link, or its token: ")
    except EOFError:
        raise UsageError(f"no token; set {TOKEN}, or run this in a terminal") from None
    token = given.strip().rpartition("#")[2]
    if not re.fullmatch(r"[0-9a-f]{64}", token):
        raise UsageError("that is no token; give the 64 characters after # in your invitation link")
    return token
