"""What the organiser gets: the teams and their links, all entries, full logs and the finalists."""

from __future__ import annotations

import sqlite3
import tempfile

from flask import Blueprint, abort, redirect, render_template, request, send_file, url_for
from werkzeug import Response

from .. import queue
from ..entries import find_entry, run_again, withdraw
from ..export import full_log, write_finalists
from .listing import one_page
from .site import site

routes = Blueprint("organiser", __name__, url_prefix="/organiser")


@routes.get("")
def overview() -> str:
    """The queue, whatever holds it up, and the teams."""
    state, accounts = site().state, site().accounts
    runs = queue.open_runs(state)
    return render_template(
        "organiser.html",
        teams=state.rows("SELECT * FROM accounts WHERE role = 'team' ORDER BY name COLLATE NOCASE"),
        links={team: accounts.link(token) for team, token in accounts.tokens().items()},
        runs=runs,
        troubled=[run for run in runs if run["trouble"]],
        troubles=list(filter(None, site().dispatcher.troubles.values())),
    )


@routes.post("/teams")
def add_team() -> Response:
    """Add a team."""
    site().accounts.add(request.form.get("name", ""))
    return redirect(url_for(".overview", _anchor="teams"), 303)


@routes.post("/teams/<int:number>/renew")
def renew(number: int) -> Response:
    """Give a team a new link."""
    site().accounts.renew(number)
    return redirect(url_for(".overview", _anchor=f"team-{number}"), 303)


@routes.post("/teams/<int:number>/revoke")
def revoke(number: int) -> Response:
    """Take a team's link away."""
    site().accounts.revoke(number)
    return redirect(url_for(".overview", _anchor=f"team-{number}"), 303)


@routes.get("/entries")
def entries() -> str:
    """All entries, or one team's."""
    team = min(max(0, request.args.get("team", 0, int)), 2**62) or None
    listed, before = one_page(site().state, team)
    return render_template("all_entries.html", entries=listed, before=before, team=team)


@routes.get("/entries/<int:number>.zip")
def download(number: int) -> Response:
    """An entry's file."""
    path = site().state.zip_of(find_entry(site().state, number))
    return send_file(path, as_attachment=True, download_name=f"entry-{number}.zip")


@routes.post("/entries/<int:number>/withdraw")
def withdraw_entry(number: int) -> Response:
    """Take an entry out of the competition."""
    withdraw(site().state, number)
    return redirect(url_for("members.entry", number=number), 303)


@routes.post("/entries/<int:number>/rerun")
def rerun(number: int) -> Response:
    """Run an entry again."""
    run_again(site().state, number)
    return redirect(url_for("members.entry", number=number), 303)


@routes.get("/runs/<int:number>/log")
def log(number: int) -> Response:
    """A run's full log."""
    text = full_log(site().state, _run(number))
    return Response(text.encode(errors="replace"), mimetype="text/plain")


@routes.get("/runs/<int:number>/report")
def report(number: int) -> Response:
    """A run's report, as `driftcup run` writes it."""
    folder = _run(number)["folder"] or abort(404)
    page = site().state.runs / folder / "scores" / "detailed_results.html"
    return Response(page.read_bytes(), mimetype="text/html")


@routes.get("/finalists.zip")
def finalists() -> Response:
    """Each team's final entry, for `compare`."""
    file = tempfile.TemporaryFile(dir=site().state.unfinished)  # noqa: SIM115, the reply closes it
    write_finalists(site().state, site().accounts.url, file)
    file.seek(0)
    return send_file(file, as_attachment=True, download_name="finalists.zip")


def _run(number: int) -> sqlite3.Row:
    found = site().state.rows("SELECT * FROM runs WHERE id = ?", number)
    return found[0] if found else abort(404)
