"""The files that ``publish`` stores on a server, named so that a later call finds them again."""

from __future__ import annotations

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import requests

from ..reaching import ServerError, reaching
from .client import TIMEOUT, Reply, Server

BUNDLE = "competition_bundle"


@dataclass(frozen=True)
class Uploads:
    """Those that belong to one bundle. Their names start with its `mark`.

    `entered` has the keys of those that are known to be submissions.
    """

    site: Server
    mark: str
    entered: set[str] = field(default_factory=set)

    def add(self, path: Path, kind: str) -> tuple[str, Reply]:
        """Store a zip, once. Return its key, and the reply to the news that it is complete."""
        file_name = re.sub(r"[^\w.-]", "_", path.stem, flags=re.ASCII)[:50] + ".zip"
        about = {
            "type": kind,
            "name": f"{self.mark} {secrets.token_hex(4)}",
            "file_name": file_name,
            "request_sassy_file_name": file_name,
            "file_size": path.stat().st_size,
        }
        made = self.site.call_once("POST", "datasets/", json=about)
        self.site.patiently(lambda: _put(path, made["sassy_url"]))
        call = self.site.call_once if kind == BUNDLE else self.site.call  # that starts an unpacking
        return made["key"], call("PUT", f"datasets/completed/{made['key']}/")

    def found(self) -> list[Reply]:
        """List them."""
        uploads = self.site.listing("datasets/", search=self.mark)
        return [upload for upload in uploads if upload["name"].startswith(self.mark)]

    def clear_strays(self) -> None:
        """Delete those that have led to nothing. The server keeps a submission's own file."""
        for upload in self.found():
            # It notes a bundle's size once that is complete, and then starts to unpack it.
            is_at_work = upload["type"] == BUNDLE and upload.get("file_size")
            if not (is_at_work or upload.get("competition") or upload["key"] in self.entered):
                with suppress(ServerError):
                    self.site.call("DELETE", f"datasets/{upload['id']}/")


def _put(path: Path, url: str) -> None:
    headers = {"Content-Type": "application/zip"}
    if "sig=" in url:  # Azure's storage; S3 would want this header signed
        headers["x-ms-blob-type"] = "BlockBlob"
    with path.open("rb") as content, reaching(url):
        requests.put(url, content, headers=headers, timeout=TIMEOUT).raise_for_status()
