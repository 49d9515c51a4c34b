"""The two leaderboards, as plain values for a page and for the API."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

from driftcup_scoring import Shown

from ...comparison.leaderboard import gap_of
from ...comparison.standings import Cell, EntryOutcome, Outcome, Standing, standings_of
from .entries import BEST
from .judging import Verdict
from .state import State

Board = dict[str, Any]


def feedback_board(state: State) -> Board:
    """Return each team's best entry, and the baselines."""
    best = state.rows(
        "SELECT accounts.name AS team, role, merit, line FROM accounts "
        f"JOIN entries ON entries.id = {BEST} ORDER BY merit DESC, entries.id"
    )
    return {"entries": _placed((row, row["merit"], json.loads(row["line"])) for row in best)}


def published_board(state: State) -> Board:
    """Return the final board, which is empty until its first round is whole."""
    board: Board = json.loads(state.fact("final_board") or '{"entries": []}')
    return board


def final_board(verdicts: Sequence[tuple[sqlite3.Row, Verdict]]) -> Board:
    """Rank the finalists, with each one's gap to the best on every dataset.

    Tied for first are the teams that are really behind on no more datasets than the first is.
    Every rival widens the intervals, so the baselines are held against the first team apart.
    """
    ranked = sorted(verdicts, key=lambda pair: (-pair[1].merit, pair[0]["id"]))
    if not ranked:
        return {"entries": [], "batches": "no entry"}
    teams = [pair for pair in ranked if pair[0]["role"] == "team"]
    baselines = [pair for pair in ranked if pair[0]["role"] != "team"]
    among_teams = _standings(teams)
    standings = {**_standings([*teams[:1], *baselines]), **among_teams}
    fewest_losses = among_teams[teams[0][0]["team"]].losses if teams else -1
    lines = _placed((entry, verdict.merit, verdict.line()) for entry, verdict in ranked)
    for line, (_, verdict) in zip(lines, ranked):
        standing = standings[line["team"]]
        cells = standing.cells
        line["tied_for_first"] = bool(line["place"]) and standing.losses <= fewest_losses
        line["gaps"] = [gap_of(cell) for cell in cells.values()]
        line["datasets"] = {one.name: _figures(one, cells[one.name]) for one in verdict.shown}
    first = ranked[0][1].shown
    counts = [f"{len(one.by_batch)} test batch{'es' * (len(one.by_batch) > 1)}" for one in first]
    return {
        "entries": lines,
        "columns": columns_of((one.name, one.caption) for one in first),
        "batches": ", ".join(f"{count} of {one.name}" for count, one in zip(counts, first)),
    }


def _standings(verdicts: Sequence[tuple[sqlite3.Row, Verdict]]) -> dict[str, Standing]:
    runs = [
        EntryOutcome(entry["team"], shown.name, 0, "", _outcome(shown, verdict))
        for entry, verdict in verdicts
        for shown in verdict.shown
    ]
    return {line.entry: line for line in standings_of(runs)}


def columns_of(datasets: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the title and the metric of each column of scores, from those of the datasets."""
    columns = list(datasets)
    return [("Overall", "higher is better"), *columns] if columns[1:] else columns


def _placed(ranked: Iterable[tuple[sqlite3.Row, float, dict[str, Any]]]) -> list[dict[str, Any]]:
    """Number the teams. Equal scores share a place, and a baseline takes none."""
    lines = []
    places: dict[float, int] = {}
    count = 0
    for row, merit, line in ranked:
        is_team = row["role"] == "team"
        count += is_team
        place = places.setdefault(merit, count) if is_team else None
        lines.append({"team": row["team"], "place": place, **line})
    return lines


def _outcome(shown: Shown, verdict: Verdict) -> Outcome:
    marks = verdict.marks[shown.name]
    return Outcome(
        status="ok",
        cause="",
        metric="",
        score=float(shown.score),
        batch_scores=[score for score, _ in marks],
        seconds=verdict.seconds,
        peak_memory_mb=0,
        higher_is_better=verdict.is_higher_better[shown.name],
        is_penalised=any(score is not None and not is_valid for score, is_valid in marks),
    )


def _figures(shown: Shown, cell: Cell) -> dict[str, Any]:
    """Return an entry's figures on one dataset, none with more digits than its score."""
    places = len(shown.score.partition(".")[2])
    return {
        "score": float(shown.score),
        "gap": round(cell.gap, places),
        "interval": [round(end, places) for end in cell.interval] if cell.interval else None,
        "batches": shown.by_batch,
    }
