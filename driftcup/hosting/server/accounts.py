"""Teams and the organiser, their tokens, and the file of invitations."""

from __future__ import annotations

import csv
import hashlib
import io
import secrets
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from driftcup_ingestion import UsageError, printable, read_text

from ..._util.csv_text import as_csv
from ...data.tables.raw_table import tidy
from .state import INVITATIONS, RefusalError, State, put_in_place

ORGANISER = "(organiser)"
BASELINE = "baselines/"  # starts a baseline's name
MAX_NAME = 80
MAX_TEAMS = 5000


def read_teams(path: Path) -> list[str]:
    """Return the names in a file, which has one on each line."""
    names: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if name := team_name(line):
                if name.casefold() in names:
                    raise RefusalError(f"{name!r} is there twice; give each team its own name")
                names[name.casefold()] = name
        except RefusalError as fault:
            raise UsageError(f"{path}, line {number}: {fault}") from None
        if len(names) > MAX_TEAMS:
            raise UsageError(f"{path} has over the limit of {MAX_TEAMS:,} teams; list fewer")
    return list(names.values())


def team_name(text: str) -> str:
    """Return a name without stray spaces, or refuse it."""
    name = " ".join(tidy(text).split())
    if len(name) > MAX_NAME or printable(name, MAX_NAME) != name:
        raise RefusalError(
            f"a team's name has at most {MAX_NAME} characters, and no control characters; give "
            "one name, as plain UTF-8 text"
        )
    if name.casefold() == ORGANISER or name.casefold().startswith(BASELINE):
        raise RefusalError(f"{name!r} would pass for the organiser or a baseline; choose another")
    return name


def hash_of(token: str) -> str:
    """Return what is stored of a token. One of 256 random bits needs neither salt nor delay."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Accounts:
    """Who may enter, at the address `url`."""

    state: State
    url: str

    def holder_of(self, token: str) -> sqlite3.Row | None:
        """Return the account that a token opens, if any."""
        found = self.state.rows("SELECT * FROM accounts WHERE token_hash = ?", hash_of(token))
        return found[0] if found else None

    def link(self, token: str) -> str:
        """Return an invitation. Browsers keep what follows ``#`` out of requests, and so logs."""
        return f"{self.url}/join#{token}"

    def tokens(self) -> dict[int, str]:
        """Return, by account, the valid tokens that the file of invitations still has."""
        path = self.state.folder / INVITATIONS
        text = path.read_text("utf-8-sig", "replace") if path.exists() else ""
        cells = (cell for row in csv.reader(io.StringIO(text)) for cell in row)
        listed = {hash_of(cell): cell for cell in cells}
        accounts = self.state.rows("SELECT id, token_hash FROM accounts")
        return {number: listed[digest] for number, digest in accounts if digest in listed}

    def invite(self, names: Iterable[str]) -> None:
        """Add the teams that are new. An organiser whose link has left the file gets a new one."""
        with self.state.writing():
            known = self._names()
            new = [self._insert(name) for name in names if name.casefold() not in known]
            organiser = known.get(ORGANISER) or self._insert(ORGANISER, "organiser")
            self._issue(new if organiser in self.tokens() else [*new, organiser])

    def add(self, text: str) -> None:
        """Add one team."""
        name = team_name(text)
        with self.state.writing():
            known = self._names()
            if not name or name.casefold() in known:
                raise RefusalError(f"{name!r} is taken; choose another" if name else "give a name")
            if len(known) > MAX_TEAMS:
                raise RefusalError(f"the limit of {MAX_TEAMS:,} teams is reached")
            self._issue([self._insert(name)])

    def renew(self, team: int) -> None:
        """Give a team a new link. Its old one stops working, also where it is signed in."""
        with self.state.writing():
            self._issue([self._existing(team)])

    def revoke(self, team: int) -> None:
        """Take a team's link away. Its entries stay."""
        with self.state.writing():
            self._set_token(self._existing(team), None)
            self._write(self.tokens())

    def _names(self) -> dict[str, int]:
        accounts = self.state.rows("SELECT name, id FROM accounts WHERE role != 'baseline'")
        return {name.casefold(): number for name, number in accounts}

    def _existing(self, team: int) -> int:
        if not self.state.value("SELECT 1 FROM accounts WHERE id = ? AND role = 'team'", team):
            raise RefusalError("there is no such team", 404)
        return team

    def _insert(self, name: str, role: str = "team") -> int:
        statement = "INSERT INTO accounts (name, role) VALUES (?, ?)"
        return self.state.execute(statement, name, role).lastrowid or 0

    def _set_token(self, account: int, token: str | None) -> None:
        digest = token and hash_of(token)
        self.state.execute("UPDATE accounts SET token_hash = ? WHERE id = ?", digest, account)

    def _issue(self, accounts: Iterable[int]) -> None:
        new = {account: secrets.token_hex(32) for account in accounts}
        for account, token in new.items():
            self._set_token(account, token)
        self._write({**self.tokens(), **new})

    def _write(self, tokens: Mapping[int, str]) -> None:
        """Write the file before the transaction ends, so that no valid token is ever lost."""
        accounts = self.state.rows("SELECT id, name FROM accounts ORDER BY role = 'organiser', id")
        rows = [
            (name, tokens[key], self.link(tokens[key])) for key, name in accounts if key in tokens
        ]
        partial = self.state.unfinished / INVITATIONS
        partial.touch(0o600)
        partial.write_bytes(as_csv([("team", "token", "link"), *rows]).encode())
        put_in_place(partial, self.state.folder / INVITATIONS)
