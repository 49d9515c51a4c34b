"""What users stored with the second release opens whole."""

import json
import os
import runpy
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import driftcup
from helpers import ROOT, call

STORED = Path(__file__).parent / "version2"
SECTOR_MEAN = STORED / "sector_mean"
RECIPES = {recipe["name"]: recipe for recipe in json.loads((STORED / "recipes.json").read_text())}
NAMES = ["anonymous", "by_row", "delayed", "friedman", "multiclass", "profit", "regression"]
DATASETS = [*(f"data/{name}" for name in NAMES), "phases/feedback/loans", "phases/final/loans"]
DATA_OF_RUN = {"run": "data", "failed_run": "data", "final_run": "phases/final"}


def read_json(path):
    return json.loads(path.read_bytes())


def copy_of(name, tmp_path):
    return shutil.copytree(STORED / name, tmp_path / name)


def contents(folder, pattern="*"):
    files = [path for path in folder.rglob(pattern) if path.is_file()]
    assert files
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def assert_holds(now, then, where="top"):
    """Assert that JSON has all that was stored. It may have gained keys, and floats may round."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{where} lacks {key}"
            assert_holds(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, value in enumerate(then):
            assert_holds(now[index], value, f"{where}[{index}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-12), where
    else:
        assert now == then, where


def stored_predictions(run, name, batch):
    return np.loadtxt(STORED / run / "predictions" / f"{name}_test{batch}.predict")


def stored_labels(name, batch):
    return np.loadtxt(STORED / "data" / name / f"{name}_test{batch}.solution")


def r2(y, errors):
    return 1 - np.mean(errors**2) / y.var()


def expected_scores(run):
    """Return a run's stored scores by dataset, with the two changes that CHANGELOG.md lists."""
    stored = read_json(STORED / run / "scores/batches.json")
    datasets = {dataset["name"]: dataset for dataset in stored["datasets"]}
    if "friedman" not in datasets:
        return datasets

    # Scores are no longer clipped.
    clipped = datasets["friedman"]["batches"][1]
    assert (clipped["score"], clipped["cause"]) == (-1, "clipped to the worst score")
    y = stored_labels("friedman", 2)
    clipped.update(score=r2(y, y - stored_predictions(run, "friedman", 2)), cause="")

    # A failed batch is off by 1,000 times the largest label, rounded up to a power of ten.
    if run == "failed_run":
        error = np.float64(100_000)  # in both datasets the largest label is between 10 and 100
        datasets["friedman"]["batches"][2]["score"] = r2(stored_labels("friedman", 3), error)
        datasets["regression"]["batches"][2]["score"] = error

    changed = ["friedman", "regression"] if run == "failed_run" else ["friedman"]
    for name in changed:
        datasets[name]["score"] = np.mean([batch["score"] for batch in datasets[name]["batches"]])
    return datasets


def assert_scored_as(out, run):
    expected = list(expected_scores(run).values())
    assert_holds(read_json(out / "scores/batches.json")["datasets"], expected)
    row = {f"set{number}_score": each["score"] for number, each in enumerate(expected, 1)}
    assert_holds(read_json(out / "scores/scores.json"), row)


@pytest.mark.parametrize("dataset", DATASETS)
def test_its_datasets_load_as_the_same_frames(dataset):
    lines = (STORED / "frames" / f"{dataset.replace('/', '-')}.jsonl").read_text().splitlines()
    batches = driftcup.load(STORED / dataset)
    assert len(batches) == len(lines) > 1
    for (X, y), then in zip(batches, map(json.loads, lines)):
        assert [str(y.dtype), y.tolist()] == then["y"]
        assert X.index.tolist() == then["index"]
        assert X.columns.tolist() == [name for name, *_ in then["columns"]]
        for name, dtype, values, codes in then["columns"]:
            assert str(X[name].dtype) == dtype
            assert [None if pd.isna(value) else value for value in X[name]] == values
            if dtype == "category":
                assert X[name].cat.codes.tolist() == codes


@pytest.mark.parametrize("folder", ["data", "phases/feedback", "phases/final"])
def test_its_datasets_pass_the_check(folder):
    report = driftcup.check(STORED / folder, quiet=True)
    assert report.ok, report


@pytest.mark.parametrize("name", NAMES)
def test_its_datasets_are_evaluated_to_the_same_predictions_and_scores(name):
    model = runpy.run_path(str(SECTOR_MEAN / "model.py"))["Model"]
    result = driftcup.evaluate(model, STORED / "data" / name)
    assert len(result.predictions) == 3
    for batch, predictions in enumerate(result.predictions, 1):
        np.testing.assert_array_equal(predictions, stored_predictions("run", name, batch))
    scores = [batch["score"] for batch in expected_scores("run")[name]["batches"]]
    assert_holds(result.batches["score"].tolist(), scores)


@pytest.mark.usefixtures("own_cores")
def test_its_packed_submission_runs_to_the_same_results_in_its_old_folder(tmp_path):
    out = copy_of("failed_run", tmp_path)  # which lacks each dataset's last predictions
    result = driftcup.run(STORED / "sector_mean.zip", STORED / "data", out, cores=1, quiet=True)
    assert result.ok
    assert contents(out, "*.predict") == contents(STORED / "run", "*.predict")
    assert_scored_as(out, "run")


@pytest.mark.parametrize("run", DATA_OF_RUN)
def test_its_predictions_get_the_same_scores(run, tmp_path):
    out = copy_of(run, tmp_path)
    paths = [STORED / DATA_OF_RUN[run], out / "predictions", out / "scores"]
    os.utime(out / "scores/batches.json", (0, 0))
    done = call(sys.executable, ROOT / "scoring_program/score.py", *paths)
    assert done.returncode == 0, done.stderr
    assert (out / "scores/batches.json").stat().st_mtime > 0  # so it was written anew
    assert_scored_as(out, run)
    duration = read_json(STORED / run / "scores/scores.json")["Duration"]
    assert read_json(out / "scores/scores.json")["Duration"] == duration


@pytest.mark.parametrize("name", [name for name in RECIPES if name != "anonymous"])
def test_its_table_is_prepared_to_the_same_bytes(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STORED / "profit.py", tmp_path)
    driftcup.prepare(STORED / "loans.csv", **RECIPES[name], quiet=True)
    out = RECIPES[name]["out"]
    stored = contents(STORED / out, f"{name}_*")
    written = contents(tmp_path / out)
    assert {file: written.get(file) for file in stored} == stored


def test_its_key_file_is_upgraded_when_the_table_is_prepared_again(tmp_path):
    out = copy_of("data", tmp_path)
    before = without_aliases(out)
    recipe = {**RECIPES["anonymous"], "out": out}
    driftcup.prepare(STORED / "loans.csv", **recipe, force=True, quiet=True)
    assert read_json(out / "anonymous_key.json")["secret"]
    pd.testing.assert_frame_equal(without_aliases(out), before)
    table = pd.read_csv(STORED / "loans.csv")
    columns = ["sector", "outcome"]
    assert before[columns].fillna("").values.tolist() == table[columns].fillna("").values.tolist()


def without_aliases(data):
    """Translate the anonymised dataset back with the key file beside it."""
    key = read_json(data / "anonymous_key.json")
    batches = driftcup.load(data / "anonymous")
    frame = pd.concat([X.astype(object).assign(outcome=y) for X, y in batches], ignore_index=True)
    frame["outcome"] = frame["outcome"].astype(str).map(key["classes"])
    for alias, column in key["columns"].items():
        if "categories" in column:
            frame[alias] = [translate(text, column["categories"]) for text in frame[alias]]
    return frame.rename(columns={alias: each["name"] for alias, each in key["columns"].items()})


def translate(text, names):
    return text if pd.isna(text) else ",".join(sorted(names[alias] for alias in text.split(",")))


@pytest.mark.usefixtures("own_cores")
def test_its_comparison_resumes_with_nothing_to_do(tmp_path, capsys):
    out = copy_of("ranking", tmp_path)
    # A run is reused only with the packages that it had, so give the copy those installed here.
    fresh = driftcup.run(SECTOR_MEAN, STORED / "phases/final", tmp_path / "run", quiet=True)
    assert_scored_as(fresh.out, "final_run")
    for path in out.glob("runs/*/predictions/run.json"):
        record = read_json(path)
        record["versions"]["submission"] = fresh.record.versions.submission
        path.write_text(json.dumps(record))

    entries = [SECTOR_MEAN, driftcup.Entry("smooth", SECTOR_MEAN, {"smoothing": 50})]
    limits = {"disk_limit": 500, "no_network": True}
    ranking = driftcup.compare(entries, STORED / "data/regression", out, workers=1, **limits)
    assert "2 runs, 0 to do" in capsys.readouterr().out
    assert ranking.ok
    stored = STORED / "ranking"
    runs = read_json(stored / "comparison.json")["runs"]
    assert_holds(read_json(out / "comparison.json")["runs"], runs)
    for name in ("leaderboard.csv", "runs.csv"):
        then = pd.read_csv(stored / name).filter(regex="(?<!_p_value)$")  # which are judged anew
        pd.testing.assert_frame_equal(pd.read_csv(out / name)[then.columns], then)
    (copies,) = out.glob("before-upgrade-*")
    for name in ("leaderboard.csv", "leaderboard.html", "feedback/smooth.html"):
        assert (copies / name).read_bytes() == (stored / name).read_bytes()


def test_its_inspection_is_known_as_ours_and_replaced(tmp_path):
    out = copy_of("inspection", tmp_path)
    driftcup.inspect(STORED / "data/by_row", out=out, quiet=True)
    assert [each["name"] for each in read_json(out / "inspection.json")["datasets"]] == ["by_row"]


def test_its_settings_file_is_obeyed(tmp_path):
    out = driftcup.bundle(
        STORED / "phases/feedback",
        tmp_path / "cup.zip",
        final_data=STORED / "phases/final",
        settings=STORED / "cup.settings.yaml",
        quiet=True,
    )
    with zipfile.ZipFile(out) as bundle:
        definition = yaml.safe_load(bundle.read("competition.yaml"))
        assert bundle.read("pages/terms.md") == (STORED / "terms.md").read_bytes()
        with zipfile.ZipFile(bundle.open("final_ingestion_program.zip")) as ingestion:
            command = ingestion.read("metadata").decode()
    for option in ("--memory-limit 3000", "--disk-limit 500", "--cores 2"):
        assert option in command
    assert "--network" not in command
    feedback = {"start": "2040-03-01 17:00:00", "max_submissions": 40, "max_submissions_per_day": 3}
    final = {"start": "2040-05-01 00:00:00", "end": "2040-06-01 00:00:00"}
    expected = {
        "title": "Loans: the cup",
        "contact_email": "cup@example.org",
        "docker_image": "codalab/codalab-legacy:py39",
        "registration_auto_approve": True,
        "phases": [feedback, final],
    }
    assert_holds(definition, expected)


def test_its_bundle_passes_the_check_with_a_warning_of_its_age():
    report = driftcup.check(STORED / "cup.zip", quiet=True)
    assert report.ok
    assert [(each.level, each.rule) for each in report.findings] == [("warning", "outdated")]


def test_its_bundle_is_published_only_by_force(site, tmp_path):
    bundle = shutil.copy(STORED / "cup.zip", tmp_path)
    with pytest.raises(driftcup.UsageError, match="run `driftcup bundle` again"):
        driftcup.publish(bundle, site.url, quiet=True)
    assert not site.calls
    assert driftcup.publish(bundle, site.url, force=True, submit=False, quiet=True).ok
    assert len(site.competitions) == 1
