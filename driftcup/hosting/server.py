"""Talking to a Codabench server. The token goes to its own ``/api/`` and nowhere else."""

from __future__ import annotations

import getpass
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from driftcup_ingestion.errors import UsageError

from ..console import Echo, printable

TOKEN = "CODABENCH_TOKEN"
TIMEOUT = (15, 300)
Reply = dict[str, Any]


class ServerError(UsageError):
    """The server could not be reached, or said no."""


class Server:
    """A server, as the holder of a token sees it."""

    def __init__(self, address: str, echo: Echo) -> None:
        parts = urlsplit(address if "://" in address else f"https://{address}")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise UsageError("--server must be an address such as https://www.codabench.org")
        self.origin, self._token = f"{parts.scheme}://{parts.netloc}", ""
        if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
            echo(f"Warning: {self.origin} is not encrypted, so others on the way can read it all")
        self._api = requests.Session()
        again = Retry(
            3,
            backoff_factor=0.5,
            allowed_methods=["GET"],
            status_forcelist=[502, 503, 504],
            raise_on_status=False,
        )
        self._api.mount(self.origin, HTTPAdapter(max_retries=again))

    def log_in(self) -> None:
        """Take the token from the environment, or else ask for it or for a password."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", getpass.GetPassWarning)
                token = os.environ.get(TOKEN) or getpass.getpass(
                    f"Press Enter to log in to {self.origin} with a password, or paste a token: "
                )
                if not token.strip():
                    account = {"username": input("User name: "), "password": getpass.getpass()}
                    token = self.call("POST", "api-token-auth/", json=account)["token"]
        except EOFError:
            raise UsageError(f"no token; set {TOKEN}, or run this in a terminal") from None
        if not re.fullmatch(r"[!-~]+", token.strip()):
            raise UsageError(f"that is no token; give it, or {TOKEN}, as one word")
        self._token = token.strip()

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Make a call under ``/api/``, and return its JSON."""
        reply = self.request(method, path, **options)
        try:
            return reply.json() if reply.content else {}
        except ValueError:
            raise ServerError(
                f"{self.origin} does not answer as Codabench does; check --server"
            ) from None

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        """Make a call under ``/api/``. Redirects are not followed, since they may lead anywhere."""
        url = f"{self.origin}/api/{path}"
        with _reaching(url):
            reply = self._api.request(
                method, url, auth=self._sign, allow_redirects=False, timeout=TIMEOUT, **options
            )
        if reply.is_redirect:
            target = printable(reply.headers["Location"].partition("?")[0], 200)
            raise ServerError(
                f"{self.origin} sends its calls on to {target}; "
                "give --server the Codabench's own address"
            )
        if not reply.ok:
            remedies = {
                401: "check the token",
                403: "check the token, and that its account is an organiser's",
                404: "check --server and the id",
            }
            words = reply.text if "json" in reply.headers.get("Content-Type", "") else reply.reason
            raise ServerError(
                f"{self.origin} answered {method} {path} with {reply.status_code}: "
                f"{printable(words, 1000)}"
                + (f"; {remedies[reply.status_code]}" if reply.status_code in remedies else "")
            )
        return reply

    def listing(self, path: str, **query: Any) -> list[Reply]:
        """Return a whole list, paged or not. Of a link to the next page only the query is used."""
        items, seen = [], []
        while query not in seen:
            seen.append(query)
            page = self.call("GET", path, params=query)
            if isinstance(page, list):
                return page
            items += page["results"]
            if page.get("next"):
                query = dict(parse_qsl(urlsplit(page["next"]).query))
        return items

    def upload(self, path: Path, kind: str, **about: Any) -> tuple[str, Reply]:
        """Store a zip. Return its key, and the reply to the news that it is complete."""
        name = re.sub(r"[^\w.-]", "_", path.stem, flags=re.ASCII)[:50] + ".zip"
        file = {
            "file_name": name,
            "request_sassy_file_name": name,
            "file_size": path.stat().st_size,
        }
        made = self.call("POST", "datasets/", json={"type": kind, **file, **about})
        headers = {"Content-Type": "application/zip"}
        if "sig=" in made["sassy_url"]:  # Azure's storage; S3 would want this header signed
            headers["x-ms-blob-type"] = "BlockBlob"
        with path.open("rb") as content, _reaching(made["sassy_url"]):
            requests.put(
                made["sassy_url"], content, headers=headers, timeout=TIMEOUT
            ).raise_for_status()
        return made["key"], self.call("PUT", f"datasets/completed/{made['key']}/")

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Token {self._token}"
        return request


def download(url: str, limit: int) -> Iterator[bytes]:
    """Yield what an address gives a visitor who is not logged in, up to about `limit` bytes."""
    with _reaching(url), requests.get(url, stream=True, timeout=TIMEOUT) as reply:
        reply.raise_for_status()
        for block in reply.iter_content(1 << 16):
            yield block
            if (limit := limit - len(block)) < 0:
                return


class RefusedError(ServerError):
    """An address outside the API was reached, and answered with an error."""


@contextmanager
def _reaching(url: str) -> Iterator[None]:
    """Name only the host in an error, since the rest of an address can be a credential."""
    host = printable(urlsplit(url).netloc, 100)
    try:
        yield
    except requests.HTTPError as error:
        reply = error.response
        raise RefusedError(
            f"{host} answered {reply.status_code} {reply.reason}; try again"
        ) from None
    except requests.exceptions.SSLError:
        raise ServerError(
            f"no secure connection to {host}; check http or https in --server, or name its "
            "certificate in REQUESTS_CA_BUNDLE"
        ) from None
    except requests.RequestException as error:
        raise ServerError(
            f"{host} cannot be reached ({type(error).__name__}); check the address and the "
            "network, and run the same command again"
        ) from None
