"""What anyone who can reach the server gets: the leaderboards, and the way in."""

from __future__ import annotations

from typing import Any

from flask import Blueprint, Response, make_response, redirect, render_template, request, url_for
from markupsafe import Markup

from driftcup_scoring import PALETTE

from ...._util.line_charts import line_chart
from .. import queue
from ..boards import Board, feedback_board, published_board
from ..state import RefusalError
from .guards import sign_in
from .site import site

routes = Blueprint("public", __name__)


@routes.get("/")
def leaderboard() -> str:
    """The board of the phase that is on."""
    state = site().state
    if site().schedule.phase(state) == "feedback":
        return feedback()
    board = published_board(state)
    is_busy = any(run["phase"] == "final" for run in queue.open_runs(state))
    return render_template("final.html", board=board, charts=_charts(board), is_busy=is_busy)


@routes.get("/feedback")
def feedback() -> str:
    """The feedback phase's board, also once that is over."""
    state = site().state
    is_over = site().schedule.is_over(state)
    return render_template("feedback.html", board=feedback_board(state), is_over=is_over)


@routes.get("/api/leaderboard")
def leaderboard_as_json() -> dict[str, Any]:
    """The board of the phase that is on, best first."""
    state = site().state
    phase = site().schedule.phase(state)
    board = feedback_board(state) if phase == "feedback" else published_board(state)
    for_pages = ("cells", "gaps")
    entries = [{k: v for k, v in line.items() if k not in for_pages} for line in board["entries"]]
    return {"phase": phase, "entries": entries}


@routes.get("/logo.png")
def logo() -> Response:
    """The competition's logo."""
    return Response(site().logo, mimetype="image/png", headers={"Cache-Control": "max-age=3600"})


@routes.get("/join")
def invitation() -> str:
    """Where a link leads. Its script, or else its reader, passes the token on to `join`."""
    return render_template("join.html")


@routes.post("/join")
def join() -> Response:
    """Sign a browser in."""
    token = request.form.get("token", "").strip().rpartition("#")[2]
    account = site().accounts.holder_of(token)
    if not account:
        raise RefusalError("This link is not valid. Ask the organiser for a new one.", 401)
    home = "organiser.overview" if account["role"] == "organiser" else "team.entries"
    return sign_in(make_response(redirect(url_for(home), 303)), token)


def _charts(board: Board) -> dict[str, Markup]:
    """Draw the leaders' scores on each dataset, batch by batch."""
    leaders = board["entries"][: len(PALETTE)]
    charts = {}
    for name in leaders[0]["datasets"] if leaders else ():
        lines = {line["team"]: line["datasets"][name]["batches"] for line in leaders}
        charts[name] = Markup(line_chart(lines, 1, 220, f"{name}: score per batch"))
    return charts
