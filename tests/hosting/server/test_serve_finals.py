"""A competition from its feedback phase through the deadline to rows that come later."""

import io
import re
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

import driftcup
from driftcup import UsageError
from helpers import cli, contents, needs_landlock, wait_for, write_data
from served import ORGANISER, Served, soon, zipped

pytestmark = [needs_landlock, pytest.mark.long]
GOOD = "return 3 * X['x']"
NOISY = "return 3 * X['x'] + np.random.default_rng().normal(0, 2, len(X))"


def sales():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": pd.date_range("2025-01-06", periods=20 * 7).repeat(5)})
    frame["x"] = rng.random(len(frame))
    frame["known"] = frame["day"] + pd.Timedelta(days=3)
    return frame.assign(y=3 * frame["x"] + rng.normal(0, 0.3, len(frame)))


def by_team(board):
    return {line["team"]: line for line in board["entries"]}


def test_frozen_entries_are_judged_on_the_final_data_and_on_rows_that_come_later(
    tmp_path, own_cores
):
    frame = sales()
    options = {"time": "day", "every": "week", "label_time": "known", "step": "batch"}
    options.update(metric="mae", final_from="2025-02-10", quiet=True)
    driftcup.prepare(frame[:490], "y", tmp_path / "data", **options)
    cup = Served(tmp_path, ["ada", "bob", "cyd", "dan", "eve", "fay"])
    with cup.running():
        ada, bob, cyd, organiser = map(cup.visitor, ["ada", "bob", "cyd", ORGANISER])
        chosen = ada.enter(predict=f"{GOOD} + 2 * np.sin(50 * X['x'])")
        entries = [(ada, chosen), (ada, ada.enter(predict=GOOD))]
        entries += [(bob, bob.enter(predict=text)) for text in (f"{GOOD} + 0.001", NOISY)]
        fay = cup.visitor("fay")
        by_chance = fay.enter(predict=NOISY)
        scores = [team.result(number)["score"] for team, number in entries]
        assert list(cup.scores().values()) == sorted(cup.scores().values())
        assert (cup.scores()["ada"], cup.scores()["bob"]) == (scores[1], scores[2])
        assert ada.post(f"/entries/{chosen}/choose").status_code == 303
        assert not list(cup.state.glob("data/2"))  # so there is no final score to show
        # It is still in the queue at the deadline, and counts.
        late = cyd.enter(top="time.sleep(1)", predict=GOOD)
        eve = cup.visitor("eve")
        unlucky = eve.enter(
            predict=f"assert (self.batch, self.info.n_test_batches) != (9, 9)\n{GOOD}"
        )
    cup.set(f"final_start: {soon(0)}")
    driftcup.extend(tmp_path / "data/feedback", frame[175:490], quiet=True)  # the wrong one
    with cup.running():
        assert cup.board() == {"phase": "final", "entries": []}
        assert ("keeps the batches" in cup.log, "reveals" in cup.log) == (True, False)
        assert ada.upload(zipped()).status_code == 409
        assert ada.post("/entries/best/choose").status_code == 409
        first = by_team(wait_for(lambda: cup.board()["entries"] and cup.board(), 180))
        assert "dan" not in first
        assert first["ada"]["score"] > 1 > first["cyd"]["score"]
        assert [first[team]["tied_for_first"] for team in ("ada", "bob", "cyd")] == [0, 1, 1]
        low, high = first["ada"]["datasets"]["table"]["interval"]
        assert 0 < low < first["ada"]["datasets"]["table"]["gap"] < high
        page = cup.visitor().get("/").text
        assert (page.count("tied for first</span>") >= 2, "9 test batches" in page) == (True, True)

        gap = first["eve"]["datasets"]["table"]["gap"]
        assert gap > 100 and not re.search(rf"\({int(gap)}\.", page)  # a penalty has no interval
        restored = shutil.copytree(cup.state / "data/2/table", tmp_path / "restored/table")
        for folder in (restored, tmp_path / "data/final"):
            driftcup.extend(folder, frame[490:], quiet=True)
        assert contents(restored) == contents(tmp_path / "data/final/table")
        wait_for(lambda: "covers 15 test batches" in cup.log, 180)
        second = by_team(cup.board())
        for team, line in first.items():
            batches = second[team]["datasets"]["table"]["batches"]
            assert (batches[:9], len(batches)) == (line["datasets"]["table"]["batches"], 15)
            if team != "eve":
                assert second[team]["score"] == pytest.approx(np.mean(batches), abs=1e-3)
        assert cup.visitor().get("/").text.count("<circle") == 15 * 8  # the leaders
        assert second["eve"]["score"] > 100
        assert "FAILED in an earlier run" in eve.get(f"/entries/{unlucky}").text
        organiser.post(f"/organiser/entries/{unlucky}/rerun")
        wait_for(lambda: cup.scores()["eve"] == second["cyd"]["score"])
        assert "on 15 batches. FAILED" in organiser.get(f"/entries/{unlucky}").text
        organiser.post(f"/organiser/entries/{unlucky}/withdraw")

        organiser.post(f"/organiser/entries/{by_chance}/rerun")
        fay.result(by_chance)
        organiser.post(f"/organiser/entries/{late}/withdraw")
        wait_for(lambda: "cyd" not in cup.scores())
        assert cup.scores()["fay"] == second["fay"]["score"]
        organiser.post(f"/organiser/entries/{by_chance}/withdraw")
        wait_for(lambda: "fay" not in cup.scores())
        interval = by_team(cup.board())["ada"]["datasets"]["table"]["interval"]
        export = organiser.get("/organiser/finalists.zip").content
    zipfile.ZipFile(io.BytesIO(export)).extractall(tmp_path / "finalists")
    ranking = driftcup.compare([tmp_path / "finalists"], tmp_path / "data/final", tmp_path / "r")
    assert [line.entry for line in ranking.standings] == ["bob", "ada"]
    assert ranking.standings[0].cells["table"].mean == pytest.approx(second["bob"]["score"], 1e-2)
    assert ranking.standings[1].cells["table"].interval == pytest.approx(interval, abs=2e-4)

    cup.set("")  # a later deadline does not open it again
    with cup.running():
        assert ada.upload(zipped()).status_code == 409
        board = cup.board()
        driftcup.prepare(
            frame.assign(y=0.5 - frame["y"]), "y", tmp_path / "data", force=True, **options
        )
        wait_for(lambda: "no longer has the data" in organiser.get("/organiser").text)
        assert cup.board() == board
    done = cli(*cup.arguments, cwd=tmp_path, timeout=60)
    assert (done.returncode, "no longer has the data" in done.stderr) == (2, True)


def test_a_single_phase_on_two_datasets_ranks_by_overall_and_shows_no_batch(tmp_path):
    write_data(tmp_path / "data/feedback", "one")
    write_data(tmp_path / "data/feedback", "two", seed=1, metric="logloss_metric")
    cup = Served(tmp_path, settings="title: <b>Cup</b>\n")
    with cup.running():
        ada = cup.visitor("ada")
        result = ada.result(ada.enter())
        assert f"Overall  {result['score']:.4f}" in result["report"]
        assert 0.5 < result["score"] == cup.scores()["ada"] < 1
        page = ada.get(f"/entries/{result['entry']}").text
        assert ("<svg" in page, "<b>" in page, "Choose" in ada.get("/entries").text) == (0, 0, 0)
    backup = shutil.copytree(cup.state, tmp_path / "backup")
    shutil.rmtree(cup.state)
    cup.state = backup
    cup.set(f"end: {soon(0)}")
    with cup.running():
        assert (cup.board()["phase"], cup.scores()["ada"]) == ("feedback", result["score"])
        assert "deadline has passed" in ada.upload(zipped()).json()["error"]


def test_a_deadline_that_cannot_be_meant_freezes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"data": "data/feedback", "final_data": "data/final", "teams": "teams.txt"}
    options.update(out="cup", settings="settings.yaml", port=0, quiet=True)
    cup = Served(tmp_path, settings="final_start: 2021-01-01")
    with pytest.raises(UsageError, match="no team has entered; set a later final_start"):
        driftcup.serve(**options)
    cup.set("")
    with cup.running():
        cup.visitor("ada").enter()
    cup.set(f"final_start: {soon(-3600)}")
    with pytest.raises(UsageError, match="before the last entry") as refusal:
        driftcup.serve(**options)
    cup.set("")
    with cup.running():
        assert cup.board()["phase"] == "feedback"
    cup.set("final_start: " + re.search("set it to (.*) to begin", str(refusal.value))[1])
    with cup.running():
        assert cup.board()["phase"] == "final"
