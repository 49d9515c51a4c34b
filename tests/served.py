"""A real ``driftcup serve`` in a process of its own, and those who visit it."""

import csv
import io
import os
import re
import signal
import subprocess
import tempfile
import time
import zipfile
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path

import requests

from helpers import COMMAND, wait_for, write_data, write_submission

ORGANISER = "(organiser)"
TEAMS = ("ada", "bob", "cyd")


def zipped(**parts):
    """Return the zip of a model that scores 1.0 on the toy data, unless its parts say otherwise."""
    with tempfile.TemporaryDirectory() as folder:
        source = (write_submission(Path(folder), **parts) / "model.py").read_text()
    return zip_of({"model.py": source})


def zip_of(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def soon(seconds):
    return (datetime.now(timezone.utc) + timedelta(seconds=seconds)).isoformat()


class Served:
    """A competition in `folder`, on toy data unless that has a ``data`` of its own."""

    def __init__(self, folder, teams=TEAMS, settings="", state=None):
        self.folder = folder
        self.state = state or folder / "cup"
        self.process = None
        self.port = 0
        if not (folder / "data").exists():
            write_data(folder / "data" / "feedback", tests=6)
            write_data(folder / "data" / "final", tests=6, seed=1)
        (folder / "teams.txt").write_text("\n".join(teams), "utf-8")
        self.set(settings)

    def set(self, settings):
        (self.folder / "settings.yaml").write_text(f"start: 2020-01-01\n{settings}", "utf-8")
        if "final_start" not in settings:
            with (self.folder / "settings.yaml").open("a") as file:
                file.write("\nfinal_start: 2100-01-01\n")

    @property
    def arguments(self):
        final = ["--final-data", "data/final"] * (self.folder / "data/final").exists()
        places = ["--data", "data/feedback", *final, "--teams", "teams.txt", "--out", self.state]
        return ["serve", *map(str, places), "--settings", "settings.yaml", "--port", str(self.port)]

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @contextmanager
    def running(self, *more, command=COMMAND):
        """Run it, on the same port each time."""
        variables = {**os.environ, "DRIFTCUP_CACHE": str(self.folder / "cache")}
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*command, *self.arguments, *more],
                cwd=self.folder,
                env=variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            wait_for(lambda: "Serving on" in self.log or self.process.poll() is not None, 120)
            assert self.process.poll() is None, self.log
            if not self.port:
                self.port = int(re.search(r"Serving on http://127.0.0.1:(\d+)", self.log)[1])
            self.url = f"http://127.0.0.1:{self.port}"
            yield self
        finally:
            self.process.send_signal(signal.SIGTERM)
            try:
                self.process.wait(60)
            finally:
                self.process.kill()

    def invitations(self):
        with (self.state / "invitations.csv").open(newline="", encoding="utf-8") as file:
            return {row["team"]: row for row in csv.DictReader(file)}

    def visitor(self, team=None):
        return Visitor(self.url, team and self.invitations()[team]["token"])

    def board(self):
        return self.visitor().get("/api/leaderboard").json()

    def scores(self):
        return {line["team"]: line["score"] for line in self.board()["entries"]}


class Visitor:
    """Someone with a token, who has signed in, or else a stranger."""

    def __init__(self, url, token=None):
        self.url = url
        self.token = token
        self.session = requests.Session()
        self.session.trust_env = False
        self.key = ""
        if token:
            self.session.headers["Authorization"] = f"Bearer {token}"
            page = self.session.post(f"{url}/join", data={"token": token})
            self.key = re.search(r'name="key" value="(\w+)"', page.text)[1]

    def get(self, path, **options):
        return self.session.get(self.url + path, allow_redirects=False, timeout=60, **options)

    def post(self, path, files=None, headers=None, **fields):
        """Send a form."""
        form = {"key": self.key, **fields}
        options = {"files": files, "headers": headers, "allow_redirects": False, "timeout": 60}
        return self.session.post(self.url + path, form, **options)

    def upload(self, content, **query):
        return self.session.post(f"{self.url}/api/entries", content, params=query, timeout=60)

    def enter(self, **parts):
        """Upload a model, and return its entry's number."""
        reply = self.upload(zipped(**parts))
        assert reply.status_code == 201, reply.text
        return reply.json()["entry"]

    def entry(self, number):
        return self.get(f"/api/entries/{number}").json()

    def result(self, number):
        """Wait until an entry has left the queue."""
        wait_for(lambda: time.sleep(0.15) or self.entry(number)["place"] is None, 180)
        return self.entry(number)

    def quota(self):
        return self.get("/api/team").json()["quota"]
