"""``driftcup serve`` under load. Every figure is a ratio within this run, or a count.

The server listens on 127.0.0.1, and has its defaults but for the quotas.
"""

import argparse
import csv
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import requests

import driftcup
from driftcup.kit import ROOT

COMMAND = [sys.executable, "-m", "driftcup"]
DATA = ROOT / "sample_data" / "flights"
STORED = 10_000
LOOKS = 500  # at a page, for its percentile


class Client:
    def __init__(self, url, token):
        self.url = url
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {token}"
        self.session.post(f"{url}/join", data={"token": token}).raise_for_status()

    def get(self, path):
        reply = self.session.get(self.url + path)
        reply.raise_for_status()
        return reply

    def upload(self, content):
        return self.session.post(f"{self.url}/api/entries", content)

    def wait(self, entry, pause=0.5):
        while (about := self.get(f"/api/entries/{entry}").json())["place"] is not None:
            time.sleep(pause)
        return about

    def p95(self, path):
        """Return the 95th percentile of a page's milliseconds, within the limit on requests."""
        seconds = []
        for _ in range(LOOKS):
            started = time.perf_counter()
            self.get(path)
            seconds.append(time.perf_counter() - started)
            time.sleep(0.01)
        return 1000 * np.percentile(seconds, 95)


@contextmanager
def serving(folder):
    """Yield the server's address, and the tokens with the organiser's last."""
    options = ["--data", DATA, "--teams", "teams.txt", "--out", "cup", "--port", "0"]
    options += ["--settings", "settings.yaml"]
    log = folder / "log"
    with log.open("w") as file:
        server = subprocess.Popen([*COMMAND, "serve", *options], cwd=folder, stdout=file)
    with server:
        try:
            while not (found := re.search(r"Serving on (\S+)", log.read_text())):
                assert server.poll() is None
                time.sleep(0.1)
            with (folder / "cup" / "invitations.csv").open() as file:
                yield found[1], [row["token"] for row in csv.DictReader(file)]
        finally:
            server.terminate()


def cost_of_an_entry(client, zipped, folder):
    served, alone = [], []
    for _ in range(5):
        started = time.perf_counter()
        client.wait(client.upload(zipped.read_bytes()).json()["entry"], 0.02)
        served.append(time.perf_counter() - started)
        started = time.perf_counter()
        options = ["--data", DATA, "--out", folder / "out", "--cores", "1", "--untrusted"]
        subprocess.run([*COMMAND, "run", zipped, *options], check=True, capture_output=True)
        alone.append(time.perf_counter() - started)
    served, alone = np.median(served), np.median(alone)
    print(f"An entry, to its score: {served:.2f} s, run: {alone:.2f} s, ratio {served / alone:.2f}")


def rush(url, tokens, zipped):
    """Let all teams sign in and upload at the same moment."""

    def enter(token):
        client = Client(url, token)
        return client, client.upload(zipped.read_bytes())

    started = time.perf_counter()
    with ThreadPoolExecutor(len(tokens)) as pool:
        replies = list(pool.map(enter, tokens))
    seconds = time.perf_counter() - started
    taken = [(client, reply.json()["entry"]) for client, reply in replies if reply.ok]
    scored = sum(client.wait(entry)["status"] == "scored" for client, entry in taken)
    print(f"{len(tokens)} uploads at once: {len(taken)} taken in {seconds:.1f} s, {scored} scored")


def board_while_busy(url, tokens, folder):
    idle = Client(url, tokens[0]).p95("/")
    forest = driftcup.pack(ROOT / "baselines" / "refit_all", folder / "forest.zip", quiet=True)
    clients = [Client(url, token) for token in tokens[1 : 1 + 4 * os.cpu_count()]]
    entries = [client.upload(forest.read_bytes()).json()["entry"] for client in clients]
    busy = clients[0].p95("/")
    assert clients[-1].get(f"/api/entries/{entries[-1]}").json()["place"] is not None
    print(f"The board's p95: {idle:.1f} ms idle, {busy:.1f} ms busy, ratio {busy / idle:.2f}")
    for client, entry in zip(clients, entries):
        client.wait(entry)


def pages(url, tokens):
    """Time the pages. Each has a link of its own."""
    paths = ["/", "/api/leaderboard", "/entries", "/entries/{}", "/organiser/entries"]
    clients = [Client(url, token) for token in tokens[-5:]]
    own = re.search(r'href="/entries/(\d+)"', clients[3].get("/entries").text)[1]
    return {path: client.p95(path.format(own)) for path, client in zip(paths, clients)}


def store_copies(folder):
    """Copy the teams' scored entries, with their runs, until there are `STORED`."""
    with closing(sqlite3.connect(folder / "cup" / "state.sqlite")) as database, database:
        teams = "SELECT id FROM accounts WHERE role = 'team'"
        query = f"SELECT max(id) FROM entries WHERE account IN ({teams}) GROUP BY account"
        originals = [number for (number,) in database.execute(query)]
        (count,) = database.execute("SELECT count(*) FROM entries").fetchone()
        rng = np.random.default_rng(0)
        for original in np.resize(originals, STORED - count).tolist():
            entry = database.execute(
                "INSERT INTO entries (account, uploaded, name, size, digest, status, merit, line) "
                "SELECT account, uploaded, name, size, digest, status, ?, line FROM entries "
                "WHERE id = ?",
                (rng.random(), original),
            ).lastrowid
            run = database.execute(
                "INSERT INTO runs (entry, edition, state, folder, verdict) "
                "SELECT ?, edition, state, folder, verdict FROM runs WHERE entry = ?",
                (entry, original),
            ).lastrowid
            database.execute("UPDATE entries SET run = ? WHERE id = ?", (run, entry))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teams", type=int, default=200)
    count = parser.parse_args().teams
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "teams.txt").write_text("".join(f"team {n}\n" for n in range(count)))
        (folder / "settings.yaml").write_text("max_submissions_per_day: 100\n")
        constant = driftcup.pack(ROOT / "baselines" / "prior", folder / "prior.zip", quiet=True)
        with serving(folder) as (url, tokens):
            client = Client(url, tokens[0])
            client.wait(client.upload(constant.read_bytes()).json()["entry"])  # after the baselines
            cost_of_an_entry(client, constant, folder)
            rush(url, tokens[:-1], constant)
            board_while_busy(url, tokens, folder)
            few = pages(url, tokens)
        store_copies(folder)
        with serving(folder) as (url, tokens):
            for path, many in pages(url, tokens).items():
                before = f"{few[path]:.1f} ms after the rush, {many:.1f} ms with {STORED:,} entries"
                print(f"{path}: p95 {before}, ratio {many / few[path]:.2f}")


if __name__ == "__main__":
    main()
