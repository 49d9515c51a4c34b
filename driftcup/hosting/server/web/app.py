"""The web application: its routes, its guards and its pages for errors."""

from __future__ import annotations

import sqlite3
from typing import Any

from flask import Flask, Response, current_app, g, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.routing import IntegerConverter

from driftcup_ingestion import NO_ROOM as FULL_DISK

from ..entries import NO_ROOM, TOO_LARGE
from ..schedule import MAX_UPLOAD_MB, moment
from ..state import RefusalError
from . import organiser, public, teams
from .guards import RateLimit, add_headers, admit, form_key
from .site import Site, site

MAX_REQUEST_BYTES = (MAX_UPLOAD_MB + 1) << 20


class _Number(IntegerConverter):
    """A number in a path, short enough for the database."""

    regex = r"[0-9]{1,15}"


def create_app(competition: Site) -> Flask:
    """Return the application that serves a competition."""
    app = Flask(__name__, template_folder="pages")
    app.config.update(
        SITE=competition,
        RATE_LIMIT=RateLimit(),
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
    )
    app.url_map.converters["int"] = _Number
    for routes in (public.routes, teams.members, teams.routes, teams.api, organiser.routes):
        app.register_blueprint(routes)
    app.before_request(admit)
    app.after_request(add_headers)
    app.register_error_handler(Exception, _explain)
    app.context_processor(_for_every_page)
    app.add_template_filter(moment)
    app.add_template_global(form_key)
    app.jinja_env.lstrip_blocks = True
    return app


def _for_every_page() -> dict[str, Any]:
    return {"site": site(), "account": g.get("account")}


def _explain(error: Exception) -> Response:
    headers = []
    if isinstance(error, RefusalError):
        status, text = error.status, str(error)
    elif isinstance(error, RequestEntityTooLarge):
        status, text = 413, TOO_LARGE
    elif isinstance(error, HTTPException):
        status, text = error.code or 500, error.description or ""
        headers = [pair for pair in error.get_headers() if pair[0] != "Content-Type"]
    elif _is_full_disk(error):
        status, text = 507, NO_ROOM
    else:
        current_app.logger.error("%s failed", request.endpoint, exc_info=error)
        status, text = 500, "The server has failed at this; tell the organiser."
    text = text[:1].upper() + text[1:]
    is_api = request.path.startswith("/api/")
    body = jsonify(error=text) if is_api else render_template("error.html", text=text)
    return make_response(body, status, headers)


def _is_full_disk(error: Exception) -> bool:
    if isinstance(error, sqlite3.OperationalError):
        return "is full" in str(error)
    return isinstance(error, OSError) and error.errno in FULL_DISK
