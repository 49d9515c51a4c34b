"""Checking datasets."""

import numpy as np
import pytest

import driftcup
from driftcup.checks.dataset_rules import flaws
from driftcup.data.arrays import read_arrays
from driftcup.data.opening import open_one
from helpers import ROOT, cli, write_batches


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
        (["labels in runs", "leak"], lambda bs: [b["y"].sort() for b in bs]),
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


def test_the_work_on_each_column_shows_as_progress(tmp_path):
    opened, lines = open_one(dataset(tmp_path, lambda batches: None)), []
    assert not list(flaws(opened, read_arrays(opened, lines.append), lines.append))
    assert "d: looking for personal data in column 2 of 2" in lines
    assert lines[-2] == "d: predicting the label from column 2 of 2"
