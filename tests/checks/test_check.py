"""Checking datasets and submissions, and packing the latter."""

import zipfile

import numpy as np
import pytest

import driftcup
from driftcup.checks.dataset_rules import flaws
from driftcup.data.arrays import read_arrays
from driftcup.data.opening import open_one
from helpers import ROOT, cli, write_batches, write_data


def rules(report):
    return [finding.rule for finding in report.findings]


def dataset(root, spoil):
    """Write a sound dataset, after `spoil` has had its way with the batches."""
    rng = np.random.default_rng(0)
    batches = [
        {
            "x": rng.random(300),
            "id": rng.integers(0, 30, 300).astype(str),
            "y": rng.integers(0, 2, 300),
        }
        for _ in range(4)
    ]
    spoil(batches)
    texts = [("".join(f"{x} {i}\n" for x, i in zip(b["x"], b["id"])), b["y"]) for b in batches]
    return write_batches(root, "d", ["Numerical", "Categorical"], texts[:1], texts[1:])


@pytest.mark.parametrize(
    ("expected", "spoil"),
    [
        ([], lambda bs: None),
        (["repeated batches"], lambda bs: bs[3].update({k: v[::-1] for k, v in bs[1].items()})),
        (
            ["repeated batches"],
            lambda bs: bs[3].update({k: np.r_[v[:200], bs[3][k][200:]] for k, v in bs[1].items()}),
        ),
        (["labels in runs"], lambda bs: [b["y"].sort() for b in bs]),
        (["unmatched categories"], lambda bs: bs[0].update(id=np.char.add(bs[0]["id"], ".0"))),
        (["one-class batch"], lambda bs: bs[2]["y"].fill(0)),
        (["giveaway column"], lambda bs: [b.update(x=b["x"] + b["y"]) for b in bs]),
        (["giveaway column"], lambda bs: [b.update(y=b["id"].astype(int) % 2) for b in bs]),
    ],
)
def test_each_flaw_of_a_dataset_gets_its_own_warning(tmp_path, expected, spoil):
    report = driftcup.check(dataset(tmp_path, spoil))
    assert report.ok
    assert rules(report) == expected


def test_the_sample_data_is_sound_and_small():
    assert rules(driftcup.check(ROOT / "sample_data")) == []
    assert sum(path.stat().st_size for path in (ROOT / "sample_data").rglob("*")) < 5_000_000


def test_a_broken_dataset_fails_the_check(data):
    (data / "toy_test2.data").write_text("1\n")
    done = cli("check", data)
    assert done.returncode == 1
    assert "toy_test2.data, line 1" in done.stdout


@pytest.mark.parametrize("name", ["prior", "static", "refit_all", "refit_last"])
def test_the_baselines_pass_the_trial(name):
    assert rules(driftcup.check(ROOT / "baselines" / name)) == []


def test_every_broken_rule_is_named_with_its_remedy(submission):
    model = submission(
        fit="self.known, self.width = set(X['categorical1']), len(set(y))",
        predict="""
        assert not X.isna().any().any()
        assert set(X['categorical1']) <= self.known
        scores = np.ones((len(X), self.width))
        return scores[:, 1] if self.info.n_classes == 2 else scores
        """,
        update="self.width = len(set(y))",
    )
    report = driftcup.check(model)
    assert not report.ok
    assert rules(report) == ["missing values", "new category", "one-class batch", "late class"]
    assert str(report).count("Remedy: ") == 4


def test_a_model_that_fails_on_plain_data_is_told_so_once(submission):
    assert rules(driftcup.check(submission(predict="return None"))) == ["interface"]


def test_an_import_error_is_not_blamed_on_a_late_class(submission, tmp_path):
    data = write_data(tmp_path, task="multiclass.classification", label_num=3)
    assert rules(driftcup.check(submission(top="import absent"), data=data)) == [
        "image",
        "interface",
    ]


def test_a_task_that_the_kit_lacks_fails_nobody(submission, tmp_path, monkeypatch):
    model = submission(predict="return np.full(len(X), 0.5)")
    assert driftcup.check(model).ok
    driftcup.generate("friedman", tmp_path / "sample_data", rows=100)
    write_data(tmp_path / "sample_data", task="multiclass.classification", label_num=3)
    monkeypatch.chdir(tmp_path)
    assert "error [interface]: with three classes: batch 1" in str(driftcup.check(model))


def test_the_trial_can_have_a_datasets_own_columns(submission, data):
    (data / "toy_feat.name").write_text("amount\nkind\n")
    model = submission(predict="return X['amount'].fillna(0)")
    assert rules(driftcup.check(model, data=data)) == []


def test_pack_writes_a_flat_clean_zip_that_runs(submission, data, tmp_path):
    folder = submission(files={"toy_test1.predict": "1", ".DS_Store": "", "utils.py": ""})
    (folder / "__pycache__").mkdir()
    (folder / "__pycache__/model.pyc").touch()
    for _ in range(2):  # the second time, its own zip is in the folder
        path = driftcup.pack(folder, folder / "mine.zip")
        assert zipfile.ZipFile(path).namelist() == ["metadata", "model.py", "utils.py"]
    assert driftcup.run(path, data, tmp_path / "out", quiet=True).scores == {"toy": 1.0}
    with pytest.raises(driftcup.UsageError, match="--force"):
        driftcup.pack(folder, folder / "utils.py")


def test_the_work_on_each_column_shows_as_progress(tmp_path):
    opened, lines = open_one(dataset(tmp_path, lambda batches: None)), []
    assert not list(flaws(opened, read_arrays(opened, lines.append), lines.append))
    assert "d: looking for personal data in column 2 of 2" in lines
    assert lines[-1] == "d: predicting the label from column 2 of 2"


def test_a_bug_that_plain_batches_meet_too_is_blamed_on_no_awkward_case(submission):
    model = submission(predict="return np.zeros(len(X))", update="assert self.batch < 3")
    assert [finding.rule for finding in driftcup.check(model).findings] == ["interface"]
