"""Talking to a Codabench server. The token goes to its own ``/api/`` and nowhere else."""

from __future__ import annotations

import getpass
import os
import re
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import requests

from driftcup_ingestion import Echo, UsageError, printable

from ..reaching import ServerError, UnreachedError, reaching, refusal

TOKEN = "CODABENCH_TOKEN"
TIMEOUT = (15, 300)
TOO_MANY = 429
PASSING = (408, 500, 502, 503, 504)
TRIES = 8
FEW_TRIES = 4
LONGEST_PAUSE = 600
PAGE_SIZE = 1000
Reply = dict[str, Any]
Result = TypeVar("Result")


class Server:
    """A server, as the holder of a token sees it. No wait lasts over `minutes`."""

    def __init__(self, address: str, echo: Echo, minutes: float = 60) -> None:
        parts = urlsplit(address if "://" in address else f"https://{address}")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise UsageError("--server must be an address such as https://www.codabench.org")
        self.origin = f"{parts.scheme}://{parts.netloc}"
        self._token = ""
        if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
            echo(f"Warning: {self.origin} is not encrypted, so others on the way can read it all")
        self._api = requests.Session()
        self._echo = echo
        self.minutes = minutes
        self._has_answered = False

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

    def patiently(
        self, step: Callable[[], Result], briefly: bool = False, is_safe: bool = True
    ) -> Result:
        """Take a step again, after ever longer pauses, while the server's trouble may pass.

        A call that failed may have been carried out. So unless the step `is_safe` to take twice,
        only a rate limit is waited out.
        """
        deadline = time.monotonic() + 60 * self.minutes
        attempt = 0
        while True:
            try:
                return step()
            except ServerError as error:
                is_lost = isinstance(error, UnreachedError) and self._has_answered
                may_pass = error.status in PASSING or is_lost
                if not (error.status == TOO_MANY or (may_pass and is_safe)):
                    raise
                pause = max(error.retry_after, min(0.5 * 2**attempt, LONGEST_PAUSE))
                attempt += 1
                cause = str(error).partition("; ")[0]
                is_spent = attempt >= (FEW_TRIES if briefly else TRIES)
                is_limited = error.status == TOO_MANY and not briefly
                if (is_spent and not is_limited) or time.monotonic() + pause > deadline:
                    later = f"in {pause / 60:.0f} minutes" if error.retry_after > 90 else "later"
                    raise ServerError(f"{cause}; run the same command again {later}") from None
                if pause >= 2:
                    self._echo(f"{cause}; trying again in {pause:.0f} s")
                time.sleep(pause)

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Make a call that is safe to make twice, patiently."""
        return self.patiently(partial(self._call, method, path, **options))

    def call_once(self, method: str, path: str, **options: Any) -> Any:
        """Make a call that must not be carried out twice."""
        return self.patiently(partial(self._call, method, path, **options), is_safe=False)

    def _call(self, method: str, path: str, **options: Any) -> Any:
        """Make a call under ``/api/``, and return its JSON. A redirect could lead anywhere."""
        url = f"{self.origin}/api/{path}"
        with reaching(url):
            reply = self._api.request(
                method, url, auth=self._sign, allow_redirects=False, timeout=TIMEOUT, **options
            )
        self._has_answered = True
        if reply.is_redirect:
            target = printable(reply.headers["Location"].partition("?")[0], 200)
            raise ServerError(
                f"{self.origin} sends its calls on to {target}; "
                "give --server the Codabench's own address"
            )
        if not reply.ok:
            remedies = {
                401: "; check the token",
                403: "; check the token, and that its account is an organiser's",
                404: "; check --server and the id",
            }
            words = reply.text if "json" in reply.headers.get("Content-Type", "") else reply.reason
            answer = f"{self.origin} answered {method} {path} with {reply.status_code}"
            remedy = remedies.get(reply.status_code, "")
            raise refusal(f"{answer}: {printable(words, 1000)}{remedy}", reply)
        try:
            return reply.json() if reply.content else {}
        except ValueError:
            raise ServerError(
                f"{self.origin} does not answer as Codabench does; check --server"
            ) from None

    def polls(self, task: str) -> Iterator[None]:
        """Yield whenever it is time to ask again: 50 times in the first hour, then 12 an hour."""
        started = time.monotonic()
        while True:
            yield
            waited = time.monotonic() - started
            if waited > 60 * self.minutes:
                raise ServerError(
                    f"after {self.minutes:g} minutes the server has yet to {task}; run the same "
                    "command again to go on waiting"
                )
            time.sleep(min(300, 0.3 + waited / 5, 60 * self.minutes - waited + 0.1))

    def listing(self, path: str, **query: Any) -> list[Reply]:
        """Return a whole list, paged or not. Of a link to the next page only the query is used."""
        items = []
        seen = []
        query = {**query, "page_size": PAGE_SIZE}
        while query not in seen:
            seen.append(query)
            page = self.call("GET", path, params=query)
            if isinstance(page, list):
                return page
            items += page["results"]
            if page.get("next"):
                query = dict(parse_qsl(urlsplit(page["next"]).query))
        return items

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Token {self._token}"
        return request


def download(url: str, limit: int) -> Iterator[bytes]:
    """Yield what an address gives a visitor who is not logged in, up to about `limit` bytes."""
    with reaching(url), requests.get(url, stream=True, timeout=TIMEOUT) as reply:
        reply.raise_for_status()
        for block in reply.iter_content(1 << 16):
            yield block
            if (limit := limit - len(block)) < 0:
                return
