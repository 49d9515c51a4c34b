"""Who is asking, whether they may, and how often."""

from __future__ import annotations

import hmac
import threading
import time
from collections import Counter
from urllib.parse import urlsplit

from flask import Response, current_app, g, request
from werkzeug.exceptions import TooManyRequests

from ..accounts import hash_of
from ..state import RefusalError
from .site import site

# Who may use the routes of each blueprint. One that is not listed is open to nobody.
STRANGER = "stranger"
ADMITTED = {
    "public": (STRANGER, "team", "organiser"),
    "members": ("team", "organiser"),
    "team": ("team",),
    "api": ("team",),
    "organiser": ("organiser",),
}
# Requests in a minute. A whole class may come from one address.
PER_LINK = 600
PER_ADDRESS = 3000
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers keep one
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self' 'unsafe-inline'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class RateLimit:
    """Counts each sender's requests in the current minute."""

    def __init__(self) -> None:
        self._minute = 0
        self._counts: Counter[object] = Counter()
        self._lock = threading.Lock()

    def count(self, sender: object, most: int) -> None:
        """Refuse a request that is one too many."""
        minute, second = divmod(int(time.time()), 60)
        with self._lock:
            if minute != self._minute:
                self._minute = minute
                self._counts.clear()
            self._counts[sender] += 1
            if self._counts[sender] > most:
                text = f"That is over the limit of {most:,} requests a minute; wait a moment."
                raise TooManyRequests(text, retry_after=60 - second)


def admit() -> None:
    """Find out who is asking, and stop a request that they may not make."""
    if request.blueprint == "api":  # which takes no cookie, so that no other site can call it
        g.token = (request.authorization and request.authorization.token) or ""
    else:
        g.token = request.cookies.get(_cookie_name(), "")
    g.account = site().accounts.holder_of(g.token) if g.token else None
    role = g.account["role"] if g.account else STRANGER
    sender = (g.account["id"], PER_LINK) if g.account else (request.remote_addr, PER_ADDRESS)
    current_app.config["RATE_LIMIT"].count(*sender)
    if request.endpoint in (None, "static"):
        return
    if role not in ADMITTED.get(request.blueprint or "", ()):
        if g.account:
            whose = "the organiser" if role == "team" else "teams"
            raise RefusalError(f"This is for {whose} only, so it needs another link.", 403)
        raise RefusalError(
            "This needs a valid invitation link. Open yours, or ask the organiser for a new one.",
            401,
        )
    if request.method == "POST" and request.blueprint != "api":
        _refuse_other_sites()


def _refuse_other_sites() -> None:
    """Signing in has no token yet to make a `form_key` from, and rests on the browser's word."""
    is_ours = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    if is_ours and request.blueprint != "public":
        is_ours = hmac.compare_digest(request.form.get("key", "").encode(), form_key().encode())
    if not is_ours:
        raise RefusalError("This form is from another site, or is old; load the page again.", 403)


def form_key() -> str:
    """Return what every form must carry. Only the holder of the token can work it out."""
    return hmac.new(g.token.encode(errors="replace"), b"form", "sha256").hexdigest()


def sign_in(response: Response, token: str) -> Response:
    """Let the browser keep a token, or with an empty one forget it."""
    address = urlsplit(site().accounts.url)
    response.set_cookie(
        _cookie_name(),
        token,
        max_age=COOKIE_SECONDS if token else 0,
        path=address.path or "/",
        secure=address.scheme == "https",
        httponly=True,
        samesite="Lax",
    )
    return response


def _cookie_name() -> str:
    """Browsers share cookies between a host's ports, so each competition has its own."""
    return f"driftcup-{hash_of(site().accounts.url)[:8]}"


def add_headers(response: Response) -> Response:
    """Keep pages from loading anything from elsewhere, and from being framed or stored."""
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response
