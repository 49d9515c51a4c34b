"""What was written against the first release, or stored with it, still works."""

import json
import shutil
import sys
import zipfile

import pytest
import yaml

import driftcup
from helpers import ROOT, call

RELEASED = ROOT / "tests/released"
FILES = RELEASED / "files"


def test_its_program_finds_the_same_and_resumes_its_comparison(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTCUP_CACHE", str(tmp_path / "cache"))  # so it waits for no core
    folder = shutil.copytree(RELEASED, tmp_path / "released")
    done = call(sys.executable, "program.py", cwd=folder)
    assert done.returncode == 0, done.stderr
    assert "2 runs, 0 to do" in done.stdout
    found = json.loads(done.stdout.splitlines()[-1])
    then = json.loads((FILES / "found.json").read_text())
    assert set(found["run"].pop("isolation")) >= set(then["run"].pop("isolation"))  # its keys
    assert found == then
    for stored in (FILES / "data/sales").iterdir():
        assert (folder / "new/sales" / stored.name).read_bytes() == stored.read_bytes()


def test_its_predictions_get_the_same_scores(tmp_path):
    paths = [FILES / "data", FILES / "run/predictions", tmp_path]
    assert call(sys.executable, ROOT / "scoring_program/score.py", *paths).returncode == 0
    for name in ("scores.json", "scores.txt"):
        assert (tmp_path / name).read_text() == (FILES / "run/scores" / name).read_text()


def test_its_settings_file_is_obeyed(tmp_path):
    settings = FILES / "cup.settings.yaml"
    out = driftcup.bundle(FILES / "data", tmp_path / "b.zip", settings=settings, quiet=True)
    with zipfile.ZipFile(out) as bundle:
        definition = yaml.safe_load(bundle.read("competition.yaml"))
        ingestion = zipfile.ZipFile(bundle.open("feedback_ingestion_program.zip"))
        assert b" --cores 2\n" in ingestion.read("metadata")  # so the network is off
    (phase,), (board,) = definition["phases"], definition["leaderboards"]
    assert definition["title"] == "Sales: the cup"
    assert (phase["start"], phase["end"]) == ("2027-03-01 17:00:00", "2027-06-01 00:00:00")
    assert [column["key"] for column in board["columns"]] == ["set1_score", "Duration"]


@pytest.mark.parametrize("package", ["driftcup", "driftcup_ingestion", "driftcup_scoring"])
def test_its_functions_and_classes_can_be_imported_from_where_they_were(package):
    # These were never documented, and have no counterpart.
    gone = {
        "driftcup_ingestion.progress": ["step", "failure"],
        "driftcup_ingestion.predictions": ["validate"],
        "driftcup.jobs": ["stored_result"],
    }
    lines = [
        f"import {module}; "
        + "; ".join(f"{module}.{name}" for name in names if name not in gone.get(module, ()))
        for module, names in json.loads((FILES / "names.json").read_text()).items()
        if module.startswith(f"{package}.") and module != "driftcup_ingestion.environment"
    ]
    assert len(lines) > 5
    done = call(sys.executable, "-c", "\n".join(lines))
    assert done.returncode == 0, done.stderr
