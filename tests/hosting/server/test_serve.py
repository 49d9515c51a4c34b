"""One server through its feedback phase: teams, the organiser, and strangers."""

import hashlib
import io
import json
import re
import socket
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest

import driftcup
from driftcup.hosting.server.web.app import create_app
from helpers import ROOT, cli, needs_landlock, wait_for, without_landlock, write_submission
from served import ORGANISER, Served, zip_of, zipped

pytestmark = [needs_landlock, pytest.mark.long]
ODD = '=1+1 <img src=x onerror="alert(1)">'
WORSE = "return np.where(np.arange(len(X)) % 4, X.iloc[:, 0], 0.5)"
ANYONE, MEMBERS = {"stranger", "owner", "other", "organiser"}, {"owner", "other", "organiser"}
TEAMS, OWNER, BOSS = {"owner", "other"}, {"owner"}, {"organiser"}
# Who gets through at each route. The numbers in it are those of the owner's team, entry and run.
ROUTES = {
    "GET /": ANYONE,
    "GET /feedback": ANYONE,
    "GET /api/leaderboard": ANYONE,
    "GET /logo.png": ANYONE,
    "GET /static/<path:filename>": ANYONE,
    "GET /join": ANYONE,
    "POST /join": MEMBERS,
    "GET /rules/<page>": MEMBERS,
    "GET /starting_kit.zip": MEMBERS,
    "POST /leave": MEMBERS,
    "GET /entries/<int:number>": OWNER | BOSS,
    "GET /entries": TEAMS,
    "POST /entries": TEAMS,
    "POST /entries/<int:number>/choose": OWNER,
    "POST /entries/best/choose": TEAMS,
    "GET /api/team": TEAMS,
    "POST /api/entries": TEAMS,
    "GET /api/entries/<int:number>": OWNER,
    "GET /organiser": BOSS,
    "GET /organiser/entries": BOSS,
    "GET /organiser/entries/<int:number>.zip": BOSS,
    "GET /organiser/runs/<int:number>/log": BOSS,
    "GET /organiser/runs/<int:number>/report": BOSS,
    "GET /organiser/finalists.zip": BOSS,
    "POST /organiser/teams": BOSS,
    "POST /organiser/entries/<int:number>/withdraw": BOSS,
    "POST /organiser/entries/<int:number>/rerun": BOSS,
    "POST /organiser/teams/<int:number>/revoke": BOSS,
    "POST /organiser/teams/<int:number>/renew": BOSS,
}


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    served = Served(tmp_path_factory.mktemp("served"), [ODD], "max_submissions_per_day: 3")
    with served.running():
        yield served


@pytest.fixture
def new_team(cup, request):
    """Add a team through the organiser's page, and sign it in."""
    names = (f"{request.node.name[-50:]} {number}" for number in range(9))

    def add():
        name = next(names)
        assert cup.visitor(ORGANISER).post("/organiser/teams", name=name).status_code == 303
        team = cup.visitor(name)
        team.name = name
        return team

    return add


def stored(cup, query, *values):
    with sqlite3.connect(cup.state / "state.sqlite") as database:
        return database.execute(query, values).fetchone()[0]


def test_every_route_admits_only_those_it_is_for(cup, new_team):
    rules = create_app(None).url_map.iter_rules()
    assert {f"{m} {rule}" for rule in rules for m in rule.methods - {"HEAD", "OPTIONS"}} == set(
        ROUTES
    )
    owner, other = new_team(), new_team()
    entry = owner.result(owner.enter())["entry"]
    numbers = {
        "teams": stored(cup, "SELECT account FROM entries WHERE id = ?", entry),
        "runs": stored(cup, "SELECT run FROM entries WHERE id = ?", entry),
    }
    for route, admitted in ROUTES.items():
        method, path = route.split()
        number = next((n for part, n in numbers.items() if part in path), entry)
        path = path.replace("<int:number>", str(number)).replace("<page>", "data")
        path = path.replace("<path:filename>", "style.css")
        names = {"stranger": None, "other": other.name, "owner": owner.name, "organiser": ORGANISER}
        for role, name in names.items():
            if name and name not in cup.invitations():
                continue  # the owner, once revoked
            visitor = cup.visitor(name)
            fields = {"token": visitor.token}
            reply = visitor.get(path) if method == "GET" else visitor.post(path, **fields)
            is_refused = reply.status_code in (401, 403, 404)
            assert (is_refused, reply.status_code < 500) == (role not in admitted, True), (
                route + role
            )
            assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
            if method == "POST" and name and not is_refused and "/api/" not in path:
                elsewhere = {"Sec-Fetch-Site": "cross-site"}
                again = cup.visitor(name)
                assert again.post(path, headers=elsewhere, **fields).status_code == 403, route
                assert again.post(path, key="old").status_code in (401, 403), route


def test_the_api_takes_no_cookie_and_the_pages_no_bearer(new_team):
    team = new_team()
    del team.session.headers["Authorization"]
    assert (team.upload(zipped()).status_code, team.get("/entries").status_code) == (401, 200)
    team.session.cookies.clear()
    assert (
        team.get("/entries", headers={"Authorization": f"Bearer {team.token}"}).status_code == 401
    )


def test_submit_waits_and_prints_the_score_that_run_gives(cup, new_team, tmp_path, monkeypatch):
    team = new_team()
    model = write_submission(tmp_path / "mine", predict=WORSE)
    monkeypatch.setenv("DRIFTCUP_TOKEN", cup.invitations()[team.name]["link"])
    proxy = socket.socket()  # which takes no connection, and must not be asked
    proxy.bind(("127.0.0.1", 0))
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
    monkeypatch.setenv("no_proxy", "")
    done = cli("submit", model, "--server", cup.url)
    score = driftcup.run(model, cup.folder / "data/feedback", tmp_path / "out", quiet=True).scores
    assert done.returncode == 0, done.stderr
    assert f"toy  {score['toy']:.4f}  normalised AUC\nEntries left: 2 today, and 99" in done.stdout
    assert cup.scores()[team.name] == round(score["toy"], 4) < 1
    broken = write_submission(tmp_path / "broken", fit="raise KeyError('no such column')")
    done = cli("submit", broken, "--server", cup.url)
    assert (done.returncode, "KeyError: 'no such column'" in done.stdout) == (1, True)
    assert "costs no quota" in done.stdout
    assert (team.quota()["today"], cup.scores()[team.name]) == (2, round(score["toy"], 4))
    monkeypatch.setenv("DRIFTCUP_TOKEN", "0" * 64)
    with pytest.raises(driftcup.UsageError, match="needs a valid invitation link"):
        driftcup.submit(model, cup.url)
    proxy.close()


@pytest.mark.parametrize(
    ("server", "message"),
    [
        ("http://cup.invalid", "would get your token unencrypted"),
        ("http://127.0.0.1.cup.invalid", "would get your token unencrypted"),
        ("http://127.0.0.1/join#abc", "keep the token in DRIFTCUP_TOKEN"),
    ],
)
def test_submit_keeps_the_token_from_others(server, message, monkeypatch):
    monkeypatch.setenv("DRIFTCUP_TOKEN", "none, so that nothing could be sent")
    with pytest.raises(driftcup.UsageError, match=message):
        driftcup.submit(ROOT / "baselines/prior", server)


def test_the_board_has_each_teams_best_and_all_the_baselines(cup, new_team):
    team = new_team()
    best, worse = team.enter(), team.enter(predict=WORSE)
    assert team.result(worse)["score"] < team.result(best)["score"] == cup.scores()[team.name] == 1
    baselines = {f"baselines/{path.parent.name}" for path in ROOT.glob("baselines/*/model.py")}
    wait_for(lambda: baselines <= set(cup.scores()))
    board = cup.board()
    assert board["phase"] == "feedback"
    assert list(cup.scores().values()) == sorted(cup.scores().values(), reverse=True)


def test_uploads_at_once_cannot_beat_the_quota_and_one_sent_twice_counts_once(cup, new_team):
    team = new_team()
    content = zipped()
    first, again = (team.upload(content, request="mark").json()["entry"] for _ in range(2))
    visitors = [cup.visitor(team.name) for _ in range(12)]
    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(lambda visitor: visitor.upload(content), visitors))
    assert first == again
    assert sorted(reply.status_code for reply in replies) == [201] * 2 + [409] * 10
    refusal = next(reply for reply in replies if not reply.ok).json()["error"]
    assert re.search(r"used up.*0 today, and 97 in all.*returns at 20.* 00:00 UTC", refusal)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "nor a readable zip"),
        (b"class Model: ...", "nor a readable zip"),
        (zip_of({"Model.ipynb": ""}), "has no model.py"),
        (zip_of({"model.py": "", "../up.py": ""}), "leaves its folder"),
        (zip_of({"model.py": "", **{str(n): "" for n in range(20_001)}}), "more than 20,000 files"),
        (b"PK\1\2" * 200_001, "over the limit of 20,000 files"),
    ],
    ids=range(6),
)
def test_what_is_no_submission_is_refused_at_once(content, message, new_team):
    team = new_team()
    reply = team.upload(content)
    assert (reply.status_code, message in reply.json()["error"]) == (400, True)
    assert team.quota()["today"] == 3


def test_size_and_rate_have_limits(cup, new_team):
    team = new_team()
    connection = HTTPConnection("127.0.0.1", cup.port, timeout=10)
    connection.request("POST", "/api/entries", headers={"Content-Length": str(300 << 20)})
    assert connection.getresponse().status == 413
    replies = (team.get("/api/team") for _ in range(1300))  # a new minute may begin meanwhile
    refused = next(reply for reply in replies if not reply.ok)
    assert (refused.status_code, "600 requests a minute" in refused.text) == (429, True)
    assert 0 < int(refused.headers["Retry-After"]) <= 60
    assert new_team().get("/api/team").ok


def test_a_team_learns_no_more_than_from_a_bundle_and_the_organiser_all(cup, new_team):
    team = new_team()
    leak = "print('LABELS', y); self.info.report('note', 'LABELS'); raise ValueError('LABELS')"
    number = team.result(team.enter(update=leak))["entry"]
    told = [team.get(path).text for path in (f"/entries/{number}", f"/api/entries/{number}", "/")]
    assert "FAILED in batch 1, update: the model raised an exception" in told[0]
    assert not [text for text in told if "LABELS" in text]
    assert team.entry(number)["score"] == round((1 - 5) / 6, 4)
    assert team.quota()["today"] == 2
    run = stored(cup, "SELECT run FROM entries WHERE id = ?", number)
    log = cup.visitor(ORGANISER).get(f"/organiser/runs/{run}/log")
    assert log.headers["Content-Type"].startswith("text/plain")
    assert "LABELS [" in log.text
    assert "ValueError: LABELS" in log.text


def test_a_model_reaches_neither_the_server_nor_its_files(cup, new_team):
    team = new_team()
    digest = hashlib.sha256(content := zipped()).hexdigest()
    team.upload(content)
    files = [cup.state / name for name in ("state.sqlite", "invitations.csv")]
    files += [cup.state / f"entries/{digest}.zip", cup.state / "data/1/toy/toy_test1.solution"]
    files += [cup.folder / f"data/{p}/toy/toy_test1.solution" for p in ("feedback", "final")]
    assert all(path.is_file() for path in files)
    tries = f"""
    import socket
    acts = [lambda path=path: open(path, "rb").read() for path in {[*map(str, files)]}]
    acts.append(lambda: socket.create_connection(("127.0.0.1", {cup.port})))
    refused = 0
    for act in acts:
        try:
            act()
        except OSError:
            refused += 1
    raise SystemError(f"refused {{refused}} of {{len(acts)}}")
    """
    assert "refused 7 of 7" in team.result(team.enter(fit=tries))["report"]
    local = zip_of({"model.py": "", "requirements.txt": "./my_package\n"})
    assert "only" in team.result(team.upload(local).json()["entry"])["report"]


def test_names_stay_text_and_tokens_stay_in_their_file(cup):
    team = cup.visitor(f"'{ODD}")  # as a spreadsheet must see it
    number = team.upload(zipped(), name="<script>\r\nSet-Cookie: a=b").json()["entry"]
    team.result(number)
    organiser = cup.visitor(ORGANISER)
    pages = [team.get(path) for path in ("/", "/entries", f"/entries/{number}")]
    pages += [organiser.get(path) for path in ("/organiser", "/organiser/entries")]
    for page in pages:
        assert "&lt;img src=x" in page.text
        assert not re.search("<img src=x|<script>", page.text)
        assert page.headers["Referrer-Policy"] == "no-referrer"
    assert ODD in cup.scores()
    file = cup.state / "invitations.csv"
    assert file.stat().st_mode & 0o077 == cup.state.stat().st_mode & 0o077 == 0
    others = [p for p in [*cup.state.rglob("*"), cup.folder / "log"] if p.is_file() and p != file]
    content = b"".join(path.read_bytes() for path in others if "unfinished" not in path.parts)
    for row in cup.invitations().values():
        assert row["link"] == f"{cup.url}/join#{row['token']}"
        assert (len(row["token"]), row["token"].encode() in content) == (64, False)


def test_the_organiser_renews_revokes_withdraws_and_runs_again(cup, new_team):
    team, organiser = new_team(), cup.visitor(ORGANISER)
    number = team.result(team.enter())["entry"]
    account = stored(cup, "SELECT account FROM entries WHERE id = ?", number)
    organiser.post(f"/organiser/entries/{number}/withdraw")
    assert (team.entry(number)["status"], team.name in cup.scores()) == ("withdrawn", False)
    assert team.post(f"/entries/{number}/choose").status_code == 409
    organiser.post(f"/organiser/entries/{number}/rerun")
    assert (team.result(number)["status"], cup.scores()[team.name]) == ("scored", 1)
    assert stored(cup, "SELECT count(verdict) FROM runs WHERE entry = ?", number) == 2
    assert team.quota()["today"] == 2
    organiser.post(f"/organiser/teams/{account}/renew")
    assert (team.get("/entries").status_code, team.get("/api/team").status_code) == (401, 401)
    renewed = cup.visitor(team.name)
    assert renewed.entry(number)["score"] == 1
    organiser.post(f"/organiser/teams/{account}/revoke")
    assert (renewed.get("/entries").status_code, team.name in cup.invitations()) == (401, False)
    for name in (team.name.upper(), "", "baselines/prior", "x" * 81):
        assert organiser.post("/organiser/teams", name=name).status_code == 400


def test_the_pages_and_the_kit_describe_this_competition(cup, new_team, tmp_path):
    team = new_team()
    evaluation = team.get("/rules/evaluation").text
    assert "normalised AUC" in evaluation
    assert "Your best entry stands" in evaluation
    assert "Docker" not in evaluation
    assert "6, of 40 rows" in team.get("/rules/data").text
    zipfile.ZipFile(io.BytesIO(team.get("/starting_kit.zip").content)).extractall(tmp_path)
    assert json.loads((tmp_path / "sample_data/practice.json").read_text())["datasets"] == ["toy"]
    secret = (cup.folder / "data/feedback/toy/toy_test1.data").read_text().split()[0]
    assert secret not in "".join(p.read_text() for p in tmp_path.glob("sample_data/toy/*.data"))
    sample = driftcup.pack(tmp_path / "sample_code_submission", tmp_path / "s.zip", quiet=True)
    assert team.result(team.upload(sample.read_bytes()).json()["entry"])["score"] > 0.9


def test_a_second_server_on_the_same_state_is_refused(cup):
    done = cli(*cup.arguments, "--port", "0", cwd=cup.folder, timeout=60)
    assert (done.returncode, "another driftcup is already serving" in done.stderr) == (2, True)
    done = cli(*cup.arguments, "--out", "other", cwd=cup.folder, timeout=60)
    assert "choose another --port" in done.stderr
    assert cup.board()["phase"] == "feedback"


def test_it_refuses_to_start_where_entries_cannot_be_confined(tmp_path):
    done = cli(*Served(tmp_path).arguments, cwd=tmp_path, preexec_fn=without_landlock, timeout=60)
    assert (done.returncode, "entries cannot be confined" in done.stderr) == (2, True)
    assert not (tmp_path / "cup").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ada\n\n Ada \n", "line 3: 'Ada' is there twice"),
        ("(Organiser)", "line 1: .* would pass for the organiser"),
        ("a\x1b[0m", "line 1: .* no control characters"),
    ],
)
def test_a_bad_list_of_teams_is_refused(text, message, data, tmp_path):
    (tmp_path / "teams.txt").write_text(text)
    with pytest.raises(driftcup.UsageError, match=message):
        driftcup.serve(data, tmp_path / "teams.txt", tmp_path / "cup")


def test_a_state_from_a_later_release_and_other_peoples_files_are_left_alone(data, tmp_path):
    (teams := tmp_path / "teams.txt").write_text("ada")
    with pytest.raises(driftcup.UsageError, match="data already exists"):
        driftcup.serve(data, teams, tmp_path, port=0)
    sqlite3.connect(tmp_path / "state.sqlite").execute("PRAGMA user_version = 99").close()
    with pytest.raises(driftcup.UsageError, match="written by a newer driftcup"):
        driftcup.serve(data, teams, tmp_path, port=0)
