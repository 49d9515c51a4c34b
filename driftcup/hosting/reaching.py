"""What goes wrong on the way to a server, in words for people."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import requests

from driftcup_ingestion import UsageError, printable


class ServerError(UsageError):
    """The server could not be reached, or said no with this HTTP `status`.

    `retry_after` is the seconds that it asked us to wait, if it did.
    """

    def __init__(self, text: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(text)
        self.status = status
        self.retry_after = retry_after


class UnreachedError(ServerError):
    """No answer came."""


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Name only the host in an error, since the rest of an address can be a credential."""
    host = printable(urlsplit(url).netloc, 100)
    try:
        yield
    except requests.HTTPError as error:
        reply = error.response
        assert reply is not None
        raise refusal(f"{host} answered {reply.status_code} {reply.reason}", reply) from None
    except requests.exceptions.SSLError:
        raise ServerError(
            f"no secure connection to {host}; check http or https in --server, or name its "
            "certificate in REQUESTS_CA_BUNDLE"
        ) from None
    except requests.RequestException as error:
        raise UnreachedError(
            f"{host} cannot be reached ({type(error).__name__}); check the address, its http or "
            "https and the network, and run the same command again"
        ) from None


def refusal(text: str, reply: requests.Response) -> ServerError:
    """Return the error for a reply that says no."""
    asked = reply.headers.get("Retry-After", "")
    return ServerError(text, reply.status_code, float(asked) if asked.isdecimal() else 0)
