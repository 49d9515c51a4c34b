"""Finding out whether a server hands a competition's hidden files to anyone who asks."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from .server import RefusedError, Reply, Server, ServerError, download

HIDDEN = ("reference_data", "input_data", "ingestion_program")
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
        Why the trial proves nothing, if so.
    """

    files: list[str]
    listed_by: list[str]
    doubt: str = ""

    def __str__(self) -> str:
        if not self.files:
            if self.doubt:
                return f"Warning: the hidden files could not be tried logged out: {self.doubt}"
            return "Tried logged out, the server handed out none of the hidden files."
        where = " and ".join(self.listed_by) or "no page that was tried"
        return (
            f"WARNING: this server hands out the hidden files. Logged out, {', '.join(self.files)} "
            f"could be downloaded, with keys that are shown by {where}. They hold the labels, so "
            "anyone can cheat. Use a later Codabench, or keep the deciding data off this one and "
            "rank with `driftcup collect` and `driftcup compare`."
        )


def try_hidden_files(server: Server, competition: Reply) -> Exposure:
    """Ask for each hidden file of the organiser's own competition, without the token."""
    tasks = [task for phase in competition["phases"] for task in phase["tasks"]]
    files = [file for task in tasks for file in task.get("public_datasets") or ()]
    keys = {file["key"]: file["type"] for file in files if file["type"] in HIDDEN}
    if not keys:
        return Exposure([], [], "the server names none of them, even to you")
    page = f"competitions/{competition['id']}/"
    pages = {
        "the competition's page": page,
        "its invitation link": f"{page}?secret_key={competition.get('secret_key')}",
        "the server's list of submissions": f"submissions/?phase__competition={competition['id']}",
    }
    try:
        got = [k for k in keys if _visit(server, f"datasets/download/{k}/", 2).startswith(b"PK")]
        texts = {
            name: _visit(server, f"api/{path}", MAX_PAGE_BYTES) for name, path in pages.items()
        }
    except ServerError as error:
        return Exposure([], [], str(error))
    listed_by = [name for name, text in texts.items() if any(key.encode() in text for key in got)]
    return Exposure(sorted({keys[key] for key in got}), listed_by)


def _visit(server: Server, path: str, limit: int) -> bytes:
    with suppress(RefusedError):
        return b"".join(download(f"{server.origin}/{path}", limit))
    return b""
