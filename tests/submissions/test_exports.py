"""Finding the hand-ins in what a course's site exports, and running them as strangers' code."""

import io
import json
import shutil
import tarfile
import zipfile

import pytest

import driftcup
from driftcup.comparison.entries import list_entries
from driftcup.submissions.hand_ins import hand_ins
from driftcup_ingestion.submission.unpack import unpack
from helpers import ROOT, cli, needs_landlock, without_landlock, write_submission


def packed(files, ending=".zip"):
    content = io.BytesIO()
    if ending == ".zip":
        with zipfile.ZipFile(content, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    else:
        with tarfile.open(fileobj=content, mode="w:gz") as tar:
            for name, data in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))
    return content.getvalue()


def work(name, ending=".zip"):
    return packed({"model.py": name.encode()}, ending)


SHEET = {"Task 1/Task 1.xlsx": packed({"xl/workbook.xml": b""})}
EXPORTS = {
    "beside a grade sheet": {
        **SHEET,
        "Task 1/Submissions/ann/work.zip": work("ann"),
        "Task 1/Submissions/bob/work.tar.gz": work("bob", ".tgz"),
    },
    "beside a folder of grades": {
        "Grades/all.csv": b"",
        "Work/ann.zip": work("ann"),
        "Work/bob.tgz": work("bob", ".tgz"),
    },
    "with attachments": {
        "Task/grades.csv": b"",
        "Task/ann/Submission attachment(s)/work.zip": work("ann"),
        "Task/ann/timestamp.txt": b"",
        "Task/bob/Submission attachment(s)/model.py": b"bob",
    },
    "unpacked, at two depths": {
        **SHEET,
        "Task 1/All/ann/model.py": b"ann",
        "Task 1/All/bob/src/model.py": b"bob",
    },
    "a zip for each person's zip": {
        "ann.zip": packed({"work.zip": work("ann"), "note.txt": b""}),
        "bob.zip": work("bob"),
    },
    "in groups": {
        **{f"Task/A/{name}/work.zip": work(f"A/{name}") for name in ("ann", "bob")},
        **{f"Task/B/{name}/work.zip": work(f"B/{name}") for name in ("cat", "dan")},
    },
    "of one person": {**SHEET, "Task 1/Submissions/ann/work.zip": work("ann")},
}


@pytest.mark.parametrize("ending", [".zip", ".tar.gz", "folder"])
@pytest.mark.parametrize("layout", EXPORTS)
def test_each_person_is_found_under_their_name(tmp_path, layout, ending):
    export = tmp_path / f"export{ending}"
    if ending == "folder":
        zipfile.ZipFile(io.BytesIO(packed(EXPORTS[layout]))).extractall(export)
    else:
        export.write_bytes(packed(EXPORTS[layout], ending))
    found = hand_ins(export, expected=False, echo=print)
    assert len(found) == {"in groups": 4, "of one person": 1}.get(layout, 2)
    for name, path in found.items():
        unpack(path, tmp_path / "files" / name)
        assert (tmp_path / "files" / name / "model.py").read_text() == name


def test_a_person_with_two_versions_or_none_is_one_entry(tmp_path):
    files = {f"All/{name}.zip": work(name) for name in ("ann/v1", "ann/v2", "bob/work")}
    (export := tmp_path / "export.zip").write_bytes(packed({**files, "All/cat/essay.pdf": b""}))
    assert list(hand_ins(export, expected=False, echo=print)) == ["ann", "bob", "cat"]


@pytest.mark.parametrize(
    "files",
    [
        {"model.py": b"", "old.zip": work("old"), "net/model.py": b""},
        {"mine/src/model.py": b"", "mine/data/weights.zip": packed({"w": b""})},
    ],
)
def test_one_submission_stays_one(tmp_path, files):
    (path := tmp_path / "mine.zip").write_bytes(packed(files))
    assert not hand_ins(path, expected=False, echo=print)


@pytest.fixture
def export(tmp_path, own_cores):
    code = (write_submission(tmp_path / "model") / "model.py").read_bytes()
    files = {
        **SHEET,
        "Task 1/Submissions/Zoë/work.zip": packed({"model.py": code}),
        "Task 1/Submissions/bob/work.zip": packed({"model.py": code, "requirements.txt": b"./own"}),
    }
    (tmp_path / "export.zip").write_bytes(packed(files))
    return tmp_path / "export.zip"


@needs_landlock
def test_with_no_flag_they_are_untrusted_and_the_baselines_are_not(export, data, tmp_path):
    ranking = driftcup.compare(
        [export, ROOT / "baselines/prior"], data, tmp_path / "out", workers=1
    )
    runs = {run.entry: run for run in ranking.runs}
    assert "only packages' names and versions are allowed" in runs["bob"].result.cause
    for name, is_untrusted in (("Zoë", True), ("prior", False)):
        record = json.loads((ranking.folder(runs[name]) / "predictions/run.json").read_text())
        assert (record["status"], record["isolation"]["untrusted"]) == ("ok", is_untrusted)
    assert "only packages' names" in str(driftcup.check(export, data=data))
    with pytest.raises(driftcup.UsageError, match="hand-ins get no network"):
        driftcup.compare([export], data, tmp_path / "out", network=True)


@pytest.mark.parametrize("verb", ["check", "compare"])
def test_where_they_cannot_be_confined_they_take_trusted(data, tmp_path, own_cores, verb):
    for name in ("ann", "bob"):
        shutil.copytree(ROOT / "baselines/prior", tmp_path / "class" / name)
    arguments = [verb, tmp_path / "class", "--data", data]
    arguments += ["--out", tmp_path / "out", "--workers", "1"] if verb == "compare" else []
    refused = cli(*arguments, preexec_fn=without_landlock)
    assert (refused.returncode, "pass --trusted" in refused.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
    assert cli(*arguments, "--trusted", preexec_fn=without_landlock).returncode == 0


@pytest.mark.parametrize("ending", [".zip", "folder"])
def test_a_starter_file_among_hand_ins_is_not_graded_in_their_place(data, tmp_path, ending):
    export = tmp_path / f"export{ending}"
    files = {"Task/model.py": b"pass", "Task/ann.zip": work("ann"), "Task/bob.zip": work("bob")}
    if ending == "folder":
        zipfile.ZipFile(io.BytesIO(packed(files))).extractall(export)
    else:
        export.write_bytes(packed(files))
    with pytest.raises(driftcup.UsageError, match=r"beside other models \(ann, bob\)"):
        driftcup.compare([export], data, tmp_path / "out")
    with pytest.raises(driftcup.UsageError, match=r"take that model\.py out"):
        driftcup.check(export)


def test_a_model_whose_code_names_its_parts_is_one_submission(tmp_path):
    files = {"model.py": b"import net, trees", "net/model.py": b"", "trees/model.py": b""}
    zipfile.ZipFile(io.BytesIO(packed(files))).extractall(tmp_path / "mine")
    assert [entry.name for entry in list_entries(tmp_path / "mine", False, (), print)] == ["mine"]


@needs_landlock
def test_a_hand_in_is_never_called_by_its_temporary_path(export, data, tmp_path):
    namesake = write_submission(tmp_path / "own" / "bob")
    names = {entry.name for entry in list_entries([export, namesake], False, (), print)}
    assert names == {"Zoë", f"{export}/bob", str(namesake)}
    subjects = [part.subject for part in driftcup.check(export, data=data).parts]
    assert subjects == [f"submission {export}/{name}" for name in ("Zoë", "bob")]
