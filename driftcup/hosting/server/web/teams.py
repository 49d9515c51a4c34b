"""What a team gets: the rules, the kit and its own entries, as pages and through the API."""

from __future__ import annotations

import secrets
from dataclasses import asdict
from typing import Any

from flask import (
    Blueprint,
    abort,
    g,
    make_response,
    redirect,
    render_template,
    request,
    send_file,
    url_for,
)
from markupsafe import Markup
from werkzeug import Response

from driftcup_scoring import PENALTY

from ...._util.line_charts import line_chart
from .. import queue
from ..entries import PICK, accept, choose, find_entry, refuse_upload
from ..finals import verdict_of
from ..judging import Verdict
from ..schedule import MAX_UPLOAD_MB
from ..state import KIT, RefusalError
from .guards import sign_in
from .listing import VOID, Listed, one_page, report
from .site import site

members = Blueprint("members", __name__)  # for the organiser too
routes = Blueprint("team", __name__)
api = Blueprint("api", __name__, url_prefix="/api")


@members.get("/rules/<page>")
def rules(page: str) -> str:
    """One of the competition's pages."""
    if page not in site().pages:
        abort(404)
    return render_template("rules.html", page=page, text=Markup(site().pages[page]))


@members.get(f"/{KIT}")
def starting_kit() -> Response:
    """The kit, with data to practise on."""
    return send_file(site().state.folder / KIT, as_attachment=True)


@members.post("/leave")
def leave() -> Response:
    """Sign a browser out."""
    return sign_in(make_response(redirect(url_for("public.leaderboard"), 303)), "")


@members.get("/entries/<int:number>")
def entry(number: int) -> str:
    """An entry's place in the queue, and then its verdict."""
    state = site().state
    is_organiser = g.account["role"] == "organiser"
    row = find_entry(state, number, None if is_organiser else g.account["id"])
    listed = Listed.of(row, queue.places(state))
    verdict = listed.verdict(state)
    charts = {
        shown.name: Markup(line_chart({shown.name: shown.by_batch}, 1, 180, "Score per batch"))
        for shown in (verdict.shown if verdict else ())
    }
    query = "SELECT runs.*, phase FROM runs JOIN editions ON editions.id = edition WHERE entry = ?"
    runs = state.rows(query, number) if is_organiser else []
    return render_template(
        "entry.html",
        entry=listed,
        verdict=verdict,
        final=verdict_of(state, number, state.fact("shown_edition")),
        charts=charts,
        runs=[(run, run["verdict"] and Verdict.from_json(run["verdict"])) for run in runs],
        void=VOID,
        penalty=PENALTY,
    )


@routes.get("/entries")
def entries() -> str:
    """A team's home: its quota, the form for uploads, and its entries."""
    state, schedule, account = site().state, site().schedule, g.account
    listed, before = one_page(state, account["id"])
    pick = state.value(
        f"SELECT coalesce(finalist, {PICK}) FROM accounts WHERE id = ?", account["id"]
    )
    return render_template(
        "entries.html",
        entries=listed,
        before=before,
        pick=pick,
        is_over=schedule.is_over(state),
        closed=schedule.why_closed(state),
        quota=schedule.quota(state, account["id"]),
        mark=secrets.token_hex(16),
        max_mb=MAX_UPLOAD_MB,
    )


@routes.post("/entries")
def upload() -> Response:
    """Take an entry from the form."""
    file = request.files.get("file")
    if not file:
        raise RefusalError("Choose a zip to upload.")
    mark = request.form.get("request", "")[:64]
    number = accept(
        site().state, site().schedule, g.account["id"], file.filename or "", file.stream, mark
    )
    return redirect(url_for("members.entry", number=number), 303)


@routes.post("/entries/best/choose", defaults={"number": None})
@routes.post("/entries/<int:number>/choose")
def choose_final(number: int | None) -> Response:
    """Choose the final entry, or leave that to the scores."""
    choose(site().state, site().schedule, g.account["id"], number)
    return redirect(url_for("team.entries"), 303)


@api.get("/team")
def about_team() -> dict[str, Any]:
    """Whose token this is, and whether an upload would be taken."""
    refusal = ""
    try:
        refuse_upload(site().state, site().schedule, g.account["id"])
    except RefusalError as reason:
        refusal = str(reason)
    return {
        "team": g.account["name"],
        "quota": asdict(site().schedule.quota(site().state, g.account["id"])),
        "refusal": refusal,
        "max_upload_mb": MAX_UPLOAD_MB,
    }


@api.post("/entries")
def upload_by_api() -> tuple[dict[str, Any], int]:
    """Take the zip that is the request's body."""
    name = request.args.get("name", "submission.zip")
    mark = request.args.get("request", "")[:64]
    number = accept(site().state, site().schedule, g.account["id"], name, request.stream, mark)
    return about_entry(number), 201


@api.get("/entries/<int:number>")
def about_entry(number: int) -> dict[str, Any]:
    """Where an entry stands."""
    state = site().state
    listed = Listed.of(find_entry(state, number, g.account["id"]), queue.places(state))
    quota = site().schedule.quota(state, g.account["id"])
    return {
        "team": g.account["name"],
        "entry": number,
        "status": listed.status,
        "place": listed.place,
        "progress": listed.progress,
        "score": listed.line.get("score"),
        "is_whole": listed.line.get("is_whole", True),
        "report": "\n".join([*report(listed, listed.verdict(state)), str(quota)]),
    }
