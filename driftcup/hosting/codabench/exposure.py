"""Finding out whether a server hands hidden files to anyone who asks."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import requests

from ..._util.staging import temporary_folder
from ..reaching import ServerError, reaching
from .client import TIMEOUT, Reply, Server, download
from .uploads import Uploads

HIDDEN = ("reference_data", "ingestion_program")  # the kinds of file that hold labels
GUARDED = (401, 403, 404)
MAX_PAGE_BYTES = 20 << 20


@dataclass(frozen=True)
class Exposure:
    """What a visitor who is not logged in got.

    Attributes
    ----------
    files
        The kinds of hidden file that were downloaded.
    listed_by
        Where such a visitor finds their keys.
    doubt
        What went wrong if the server neither handed out a file nor refused it, so that it is not
        known to guard them. Otherwise empty.
    """

    files: list[str]
    listed_by: list[str]
    doubt: str = ""

    @property
    def is_guarded(self) -> bool:
        """Whether the server plainly refused every one."""
        return not (self.files or self.doubt)

    def __str__(self) -> str:
        if self.is_guarded:
            return "Tried logged out, the server handed out none of the hidden files."
        if not self.files:
            return f"Warning: the server is not shown to guard the hidden files: {self.doubt}"
        where = f", with keys that are shown by {' and '.join(self.listed_by)}"
        return (
            f"WARNING: this server hands out the hidden files. Logged out, {', '.join(self.files)} "
            f"could be downloaded{where if self.listed_by else ''}. They hold the labels, so "
            "anyone can cheat."
        )


def try_dummies(uploads: Uploads) -> Exposure:
    """Upload an empty file of each hidden kind, and ask for it without the token."""
    with temporary_folder() as temporary:
        with zipfile.ZipFile(dummy := temporary / "driftcup_trial.zip", "w") as archive:
            archive.writestr("README", "This tries whether the server guards hidden files.")
        stored = {
            kind: uploads.site.patiently(partial(uploads.add, dummy, kind)) for kind in HIDDEN
        }
    return _try(uploads.site, {key: kind for kind, (key, _) in stored.items()})


def try_hidden_files(site: Server, competition: Reply) -> Exposure | None:
    """Ask for a competition's own hidden files likewise, if the server names them to its owner."""
    tasks = [task for phase in competition["phases"] for task in phase["tasks"]]
    files = [file for task in tasks for file in task.get("public_datasets") or ()]
    keys = {file["key"]: file["type"] for file in files if file["type"] in HIDDEN}
    if not keys:
        return None
    exposure = _try(site, keys)
    page = f"competitions/{competition['id']}/"
    pages = {
        "the competition's page": page,
        "its invitation link": f"{page}?secret_key={competition.get('secret_key')}",
        "the server's list of submissions": f"submissions/?phase__competition={competition['id']}",
    }
    listed_by = []
    for name, path in pages.items() if exposure.files else ():
        with suppress(ServerError):
            text = b"".join(download(f"{site.origin}/api/{path}", MAX_PAGE_BYTES))
            if any(key.encode() in text for key in keys):
                listed_by.append(name)
    return replace(exposure, listed_by=listed_by)


def _try(site: Server, kinds: Mapping[str, str]) -> Exposure:
    got = set()
    doubt = ""
    for key, kind in kinds.items():
        try:
            if site.patiently(partial(_is_handed_out, site, key), briefly=True):
                got.add(kind)
        except ServerError as error:
            doubt = str(error).partition("; ")[0]
            break
    return Exposure(sorted(got), [], doubt)


def _is_handed_out(site: Server, key: str) -> bool:
    """Only the server's own refusal is a guard. One from its storage, or a page, proves nothing."""
    url = f"{site.origin}/datasets/download/{key}/"
    with reaching(url), requests.get(url, stream=True, timeout=TIMEOUT, auth=_nobody) as reply:
        if reply.status_code in GUARDED and not reply.history:
            return False
        reply.raise_for_status()
        if next(reply.iter_content(1 << 10), b"").startswith(b"PK"):
            return True
    raise ServerError(f"{site.origin} answered with neither the file nor a refusal")


def _nobody(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """Keep requests from logging in with the user's ``.netrc``."""
    return request
