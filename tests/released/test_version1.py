"""What users stored with the first release opens whole."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

import driftcup
from helpers import ROOT, call

STORED = Path(__file__).parent / "version1"
MEAN_RULE = STORED / "mean_rule"
SCORE = 0.6416666666666667
BATCH_SCORES = [0.625, 0.5, 0.8]


def contents(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


def test_its_dataset_passes_the_check():
    report = driftcup.check(STORED / "data/sales", quiet=True)
    assert report.ok
    assert not report.findings


@pytest.mark.usefixtures("own_cores")
def test_its_dataset_gives_the_same_predictions_and_scores(tmp_path):
    result = driftcup.run(MEAN_RULE, STORED / "data", tmp_path / "run", cores=1, quiet=True)
    assert result.scores == {"sales": SCORE}
    predictions = contents(tmp_path / "run/predictions", "*.predict")
    assert len(predictions) == 3
    assert predictions == contents(STORED / "run/predictions", "*.predict")


def test_its_table_is_prepared_to_the_same_bytes(tmp_path):
    folder = driftcup.prepare(
        STORED / "sales.csv",
        target="sold",
        out=tmp_path / "data",
        time="day",
        every="month",
        metric="auc",
        positive="yes",
        kinds={"shop": "categorical"},
        drop=["note"],
        missing=["?"],
        drop_incomplete=True,
        dates="day-first",
        time_budget=60,
        quiet=True,
    )
    stored = contents(STORED / "data/sales")
    assert len(stored) == 12
    assert {name: (folder / name).read_bytes() for name in stored} == stored


def test_its_predictions_get_the_same_scores(tmp_path):
    out = tmp_path / "scores"
    paths = [STORED / "data", STORED / "run/predictions", out]
    done = call(sys.executable, ROOT / "scoring_program/score.py", *paths)
    assert done.returncode == 0, done.stderr
    assert contents(out, "scores.*") == contents(STORED / "run/scores", "scores.*")
    (dataset,) = json.loads((out / "batches.json").read_text())["datasets"]
    assert [batch["score"] for batch in dataset["batches"]] == BATCH_SCORES


@pytest.mark.usefixtures("own_cores")
def test_its_comparison_resumes_with_nothing_to_do(tmp_path, capsys):
    out = shutil.copytree(STORED / "ranking", tmp_path / "ranking")
    entries = [MEAN_RULE, driftcup.Entry("opposite", MEAN_RULE, {"sign": -1})]
    ranking = driftcup.compare(entries, STORED / "data", out, workers=1)
    assert "2 runs, 0 to do" in capsys.readouterr().out
    assert ranking.ok
    assert ranking.batch_scores("sales").to_dict("list") == {
        "mean_rule": BATCH_SCORES,
        "opposite": [-score for score in BATCH_SCORES],
    }
    for name in ("leaderboard.csv", "runs.csv"):
        then = pd.read_csv(STORED / "ranking" / name).filter(regex="(?<!_p_value)$")  # judged anew
        pd.testing.assert_frame_equal(pd.read_csv(out / name)[then.columns], then)


def test_its_settings_file_is_obeyed(tmp_path):
    settings = STORED / "cup.settings.yaml"
    out = driftcup.bundle(STORED / "data", tmp_path / "b.zip", settings=settings, quiet=True)
    with zipfile.ZipFile(out) as bundle:
        definition = yaml.safe_load(bundle.read("competition.yaml"))
        ingestion = zipfile.ZipFile(bundle.open("feedback_ingestion_program.zip"))
        assert b" --cores 2\n" in ingestion.read("metadata")  # so the network is off
    (phase,), (board,) = definition["phases"], definition["leaderboards"]
    assert definition["title"] == "Sales: the cup"
    assert (phase["start"], phase["end"]) == ("2027-03-01 17:00:00", "2027-06-01 00:00:00")
    assert [column["key"] for column in board["columns"]] == ["set1_score", "Duration"]


def test_its_settings_file_is_obeyed_for_codalab(tmp_path):
    settings = STORED / "cup.settings.yaml"
    out = driftcup.bundle(
        STORED / "data", tmp_path / "b.zip", platform="codalab", settings=settings, quiet=True
    )
    with zipfile.ZipFile(out) as bundle:
        assert yaml.safe_load(bundle.read("competition.yaml"))["title"] == "Sales: the cup"
