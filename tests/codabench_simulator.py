"""A small Codabench on loopback, which answers the calls that we make.

It runs nothing: a submission goes through the real one's states, a step for each time that it is
asked after, and ends with made-up scores. Its file storage has an address of its own.
"""

import io
import json
import re
import threading
import uuid
import zipfile
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import yaml
from dateutil.parser import isoparse

TOKEN = "0123456789abcdef0123456789abcdef01234567"
PARTS = ("ingestion_program", "input_data", "reference_data", "scoring_program")


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        site, url = self.server.site, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        signed = self.headers.get("Authorization")
        if self.server is site.storage:
            site.sent_to_storage.append(str(self.headers) + self.path)
            status, reply = site.store(self.command, url.path[1:], body)
        else:
            call = f"{self.command} {url.path}"
            site.calls.append(call)
            if trouble := site.trouble(call):
                status, reply = trouble, b""
            else:
                status, reply = site.route(call, dict(parse_qsl(url.query)), body, signed)
            if site.hang_up and re.search(site.hang_up, call):  # it was done, but no reply comes
                status, reply, site.hang_up = 500, b"", None
        self.send_response(status)
        if status == 302:
            self.send_header("Location", reply)
        elif not isinstance(reply, bytes):
            self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


class SimulatedCodabench:
    """Unless it is a `later` server, it is as v1.25.

    A later one pages its submissions, guards its files, has avg_rank and keeps to a phase's dates.
    `trouble` may give a call a status in place of its answer.
    """

    def __init__(self):
        self.later, self.failing, self.hang_up, self.moved_to = True, "", None, None
        self.trouble, self.calls, self.scoring_log = lambda call: None, [], lambda name: ""
        self.files, self.uploads, self.jobs = {}, {}, []
        self.competitions, self.submissions, self.sent_to_storage = [], [], []
        self.api, self.storage = (ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in "ab")
        for server in (self.api, self.storage):
            server.site = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self.api.server_port}"
        self.storage_url = f"http://127.0.0.1:{self.storage.server_port}"

    def close(self):
        for server in (self.api, self.storage):
            server.shutdown()
            server.server_close()

    def store(self, method, key, body):
        if method == "PUT":
            self.files[key] = body
        return (200, self.files[key]) if key in self.files else (404, b"")

    def keep(self, content):
        self.files[key := str(uuid.uuid4())] = content
        return key

    def route(self, call, query, body, signed):
        if self.moved_to:
            return 302, self.moved_to
        if signed not in (None, f"Token {TOKEN}"):
            return 403, {"detail": "Invalid token."}
        self.signed, self.query, self.body = signed, query, json.loads(body or "{}")
        for pattern, (method, public) in ROUTES.items():
            if match := re.fullmatch(pattern, call):
                if not (signed or public):
                    return 403, {"detail": "Authentication credentials were not provided."}
                try:
                    reply = method(self, *match.groups())
                except LookupError:
                    return 404, {"detail": "Not found."}
                return reply if isinstance(reply, tuple) else (200, reply)
        return 404, b"<html>"

    def page(self, items, path):
        """Two to a page. As behind a careless proxy, the link to the next names another host."""
        number = int(self.query.get("page", 1))
        link = f"{self.storage_url}/api/{path}/?{urlencode({**self.query, 'page': number + 1})}"
        more = link if len(items) > 2 * number else None
        return {"count": len(items), "next": more, "results": items[2 * number - 2 : 2 * number]}

    def log_in(self):
        if self.body == {"username": "organiser", "password": "secret"}:
            return {"token": TOKEN}
        return 400, {"non_field_errors": ["Unable to log in with provided credentials."]}

    def new_upload(self):
        key = self.keep(b"")
        self.uploads[key] = {"name": "", **self.body, "file_size": 0, "competition": None}
        self.uploads[key].update(id=len(self.files), key=key)
        return 201, {"key": key, "sassy_url": f"{self.storage_url}/{key}?Signature=s"}

    def list_uploads(self):
        found = [u for u in self.uploads.values() if self.query["search"] in u["name"]]
        reply = json.loads(json.dumps(self.page(found, "datasets")))
        self.unpack()
        return reply

    def delete_upload(self, number):
        (key,) = (key for key, upload in self.uploads.items() if upload["id"] == int(number))
        if any(entry.get("upload") == key for entry in self.submissions):
            return 400, {"error": "Cannot delete submission"}
        del self.uploads[key]
        return 204, b""

    def complete(self, key):
        self.uploads[key]["file_size"] = len(self.files[key])
        if self.uploads[key]["type"] != "competition_bundle":
            return {"key": key}
        self.jobs.append({"status": "Starting", "key": key})
        return {"status_id": len(self.jobs)}

    def creation_status(self, number):
        reply = dict(self.jobs[int(number) - 1])
        self.unpack()
        return reply

    def unpack(self):
        for job in (job for job in self.jobs if job["status"] == "Starting"):
            bundle = zipfile.ZipFile(io.BytesIO(self.files[job["key"]]))
            top, number = (
                yaml.safe_load(bundle.read("competition.yaml")),
                len(self.competitions) + 1,
            )
            if "avg_rank" in str(top) and not self.later:
                details = 'leaderboards: columns: computation: "avg_rank" is not a valid choice.'
                job.update(status="Failed", details=details)
                del self.uploads[job["key"]]
                continue
            phases = [
                self.phase(number, p, top["tasks"][p["index"]], bundle) for p in top["phases"]
            ]
            self.competitions.append(
                {
                    **{
                        key: top[key]
                        for key in ("title", "docker_image", "registration_auto_approve")
                    },
                    "leaderboards": top["leaderboards"],
                    **{"id": number, "published": False, "created_by": "organiser"},
                    **{"secret_key": str(uuid.uuid4()), "phases": phases},
                }
            )
            job.update(status="Finished", resulting_competition=number)
            upload = self.uploads[job["key"]]
            upload.update(name=f"{upload['name']} - {top['title']}", competition={"id": number})

    def phase(self, competition, phase, task, bundle):
        files = [{"key": self.keep(bundle.read(task[part])), "type": part} for part in PARTS]
        number = 10 * competition + phase["index"]
        return {
            **{key: phase[key] for key in ("index", "name", "max_submissions_per_day")},
            **{k: phase.get(k) and isoparse(phase[k]).isoformat() + "Z" for k in ("start", "end")},
            "id": number,
            "tasks": [{"id": number, "public_datasets": files}],
            "has_max_submissions": True,
            "max_submissions_per_person": phase["max_submissions"],
        }

    def competition(self, number):
        found = self.competitions[int(number) - 1]
        if not (self.signed or found["published"] or found["secret_key"] in self.query.values()):
            raise LookupError
        for phase in found["phases"]:
            used = [s for s in self.submissions if s["phase"] == phase["id"]]
            count = sum(s["owner"] == "organiser" and s["status"] != "Failed" for s in used)
            phase.update(used_submissions_per_day=count, used_submissions_per_person=count)
        return found

    def toggle(self, number):
        found = self.competition(number)
        found["published"] = not found["published"]
        return {"published": found["published"]}

    def download(self, key):
        return (404, b"") if self.later else (302, f"{self.storage_url}/{key}")

    def submit(self):
        key, number = self.body["data"], self.body["phase"]
        phase = self.competitions[number // 10 - 1]["phases"][number % 10]
        now = datetime.now(timezone.utc)
        if self.later and isoparse(phase["start"]) > now:
            return 400, {"non_field_errors": ["This phase is not currently accepting submissions."]}
        name, facts = self.uploads[key]["file_name"], {"created_when": now.isoformat()}
        return 201, self.enter("organiser", number, self.files[key], name, upload=key, **facts)

    def enter(self, owner, phase, content, filename="model.zip", **facts):
        entry = {"id": len(self.submissions) + 1, "owner": owner, "phase": phase, "scores": []}
        entry.update(filename=filename, key=self.keep(content), on_leaderboard=False)
        entry.update({"status": "Submitted", "created_when": "2030-01-02T00:00:00Z", **facts})
        self.submissions.append(entry)
        return entry

    def submission(self, number):
        entry = self.submissions[int(number) - 1]
        if entry["status"] == "Submitted":
            fails = self.failing and self.failing in entry["filename"]
            entry["status"] = "Failed" if fails else "Finished"  # the scores follow later
        elif entry["status"] == "Finished" and not entry["scores"]:
            for other in self.submissions:
                if (other["owner"], other["phase"]) == (entry["owner"], entry["phase"]):
                    other["on_leaderboard"] = other is entry
            entry["scores"] = [{"index": 0, "column_key": "set1_score", "score": "-0.2500000000"}]
        return entry

    def details(self, number):
        entry = self.submissions[int(number) - 1]
        logs = {"scoring_stdout": self.scoring_log(entry["filename"])}
        if entry["status"] == "Failed":
            logs["prediction_stderr"] = "python3: command not found"
        urls = {name: f"{self.storage_url}/{self.keep(logs[name].encode())}" for name in logs}
        return {"logs": [{"name": name, "data_file": url} for name, url in urls.items()]}

    def list_submissions(self):
        found = [s for s in self.submissions[::-1] if str(s["phase"]) == self.query.get("phase")]
        return self.page(found, "submissions") if self.later else found

    def download_many(self):
        entries = (self.submissions[pk - 1] for pk in reversed(self.body["pks"]))
        return [
            {
                "name": f"{s['id']}_{s['owner']}_{s['filename']}",
                "url": f"{self.storage_url}/{s['key']}",
            }
            for s in entries
        ]


ROUTES = {  # each with whether it answers a visitor who is logged out
    r"POST /api/api-token-auth/": (SimulatedCodabench.log_in, True),
    r"POST /api/datasets/": (SimulatedCodabench.new_upload, False),
    r"GET /api/datasets/": (SimulatedCodabench.list_uploads, False),
    r"DELETE /api/datasets/(\d+)/": (SimulatedCodabench.delete_upload, False),
    r"PUT /api/datasets/completed/(.+)/": (SimulatedCodabench.complete, False),
    r"GET /api/competitions/(\d+)/creation_status/": (SimulatedCodabench.creation_status, False),
    r"GET /api/competitions/(\d+)/": (SimulatedCodabench.competition, True),
    r"POST /api/competitions/(\d+)/toggle_publish/": (SimulatedCodabench.toggle, False),
    r"GET /datasets/download/(.+)/": (SimulatedCodabench.download, True),
    r"POST /api/submissions/": (SimulatedCodabench.submit, False),
    r"GET /api/submissions/": (SimulatedCodabench.list_submissions, True),
    r"GET /api/submissions/(\d+)/": (SimulatedCodabench.submission, False),
    r"GET /api/submissions/(\d+)/get_details/": (SimulatedCodabench.details, False),
    r"POST /api/submissions/download_many/": (SimulatedCodabench.download_many, False),
}
