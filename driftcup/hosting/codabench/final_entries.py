"""Which submissions of a phase count, and their order. A server's own export has neither right."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from scipy import stats

from driftcup_ingestion import printable

from .client import Reply
from .phase_dates import ENDED, has_begun, in_utc, outside_dates

BoardScores = dict[str, float]


@dataclass(frozen=True)
class Submissions:
    """A competition's phases in order, and each one's submissions, oldest first, by its id."""

    phases: Sequence[Reply]
    by_phase: Mapping[int, Sequence[Reply]]

    def fault(self, phase: Reply, submission: Reply) -> str:
        """Say why a submission does not count, if it does not."""
        if when := outside_dates(phase, submission["created_when"]):
            return f"was made on {in_utc(submission['created_when'])}, {when}"
        place = self.phases.index(phase)
        if place and phase.get("auto_migrate_to_this_phase", True):
            before = self.phases[place - 1]
            for moved in self.by_phase[before["id"]]:  # the server copies those that stand
                is_same = all(moved[key] == submission[key] for key in ("owner", "filename"))
                if is_same and moved["on_leaderboard"] and self.fault(before, moved):
                    return f"is the server's copy of submission {moved['id']}"
        return ""

    def standing(self, phase: Reply) -> list[Reply]:
        """Return each owner's entry on the board; if that does not count, their last that does."""
        everyone = self.by_phase[phase["id"]]
        owners = {submission["owner"] for submission in everyone if submission["on_leaderboard"]}
        scored = [s for s in everyone if s["on_leaderboard"] or s["status"] == "Finished"]
        counted = [s for s in scored if s["owner"] in owners and not self.fault(phase, s)]
        counted.sort(key=lambda submission: submission["on_leaderboard"])
        return list({submission["owner"]: submission for submission in counted}.values())

    def warnings(self, chosen: Reply) -> Iterator[str]:
        """Name all that is left out, in any phase, and whoever has no place in the `chosen` one."""
        for phase in self.phases:
            for submission in self.by_phase[phase["id"]]:
                whose = f"{submission['owner']}'s submission {submission['id']}"
                if fault := self.fault(phase, submission):
                    yield printable(f"left out: {whose} to {phase['name']} {fault}", 600)
                elif phase is not chosen and not has_begun(phase):
                    yield printable(f"{whose} to {phase['name']} bears a date yet to come", 600)
        everyone = self.by_phase[chosen["id"]]
        running = {s["owner"] for s in everyone if s["status"] not in ENDED}
        placed = {submission["owner"] for submission in self.standing(chosen)}
        failed = {s["owner"]: s["id"] for s in everyone if s["status"] == "Failed"}
        unplaced = {s["owner"] for s in everyone} - placed - running
        groups = {
            "a submission is still running, so collect again later": running,
            "no submission stands": {
                f"{owner} (submission {failed[owner]} failed)" if owner in failed else owner
                for owner in unplaced
            },
        }
        for text, owners in groups.items():
            if owners:
                yield f"{text}: {printable(', '.join(sorted(owners)), 2000)}"


def ranked(entries: Sequence[Reply], board: Reply) -> list[tuple[Reply, BoardScores]]:
    """Order entries as the leaderboard's columns say, each with its scores and any mean rank."""
    columns = sorted(board["columns"], key=lambda column: column["index"])
    scores = [{s["column_key"]: float(s["score"]) for s in entry["scores"]} for entry in entries]
    for column in columns:
        if column.get("computation") == "avg_rank" and entries:
            indexes = {int(index) for index in column["computation_indexes"]}
            parts = (part for part in columns if part["index"] in indexes)
            ranks = [stats.rankdata([_cost(own, part) for own in scores]) for part in parts]
            for own, places in zip(scores, zip(*ranks)):
                own[column["key"]] = float(sum(places) / len(places))
    columns.sort(key=lambda column: column["index"] != board.get("primary_index", 0))

    def order(pair: tuple[Reply, BoardScores]) -> tuple[object, ...]:
        return *(_cost(pair[1], column) for column in columns), pair[0]["id"]

    return sorted(zip(entries, scores), key=order)


def _cost(scores: BoardScores, column: Reply) -> float:
    """Return a score so that lower is better, and a missing one is the worst."""
    sign = 1 if column.get("sorting") == "asc" else -1
    return sign * scores[column["key"]] if column["key"] in scores else math.inf
