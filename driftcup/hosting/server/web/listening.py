"""The socket, the address that it has for teams, and the production server behind it."""

from __future__ import annotations

import logging
import platform
import socket
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from waitress.server import create_server

from driftcup_ingestion import Echo, UsageError

from .app import MAX_REQUEST_BYTES, create_app
from .site import Site

# A class opens its links all at once, and each browser keeps several connections.
WAITRESS = {
    "threads": 8,
    "connection_limit": 400,
    "channel_timeout": 20,
    "cleanup_interval": 2,
    "asyncore_use_poll": True,
    "max_request_body_size": MAX_REQUEST_BYTES,
    "ident": "driftcup",
}


def listen(host: str, port: int) -> socket.socket:
    """Take a port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise UsageError(
            f"cannot listen on {host}, port {port} ({error}); choose another --port or --host"
        ) from None


def address_of(listener: socket.socket, url: str | None, echo: Echo) -> str:
    """Return the address that the links have."""
    host, port = listener.getsockname()[:2]
    if url:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or set("?#@`") & set(url):
            raise UsageError("--url must be an address such as https://cup.example.org")
    elif ip_address(host).is_unspecified:
        url = f"http://{platform.node()}:{port}"
    else:
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    if not ip_address(host).is_loopback and not url.startswith("https"):
        echo("Warning: others on this network can read the tokens; put a proxy with TLS in front")
    return url.rstrip("/")


def answer(
    site: Site, listener: socket.socket, has_proxy: bool, announce: Callable[[], None]
) -> None:
    """Answer requests until the process is interrupted."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every rush
    options: dict[str, Any] = {**WAITRESS, "url_prefix": urlsplit(site.accounts.url).path}
    if has_proxy:
        options.update(trusted_proxy=listener.getsockname()[0])
        options.update(trusted_proxy_headers="x-forwarded-for")
    server = create_server(create_app(site), sockets=[listener], **options)
    try:
        announce()
        server.run()
    finally:
        server.close()
