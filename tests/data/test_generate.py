import json

import numpy as np
import pytest

import driftcup
from driftcup import load
from driftcup.data.generate import DRIFTS
from driftcup.data.streams import STREAMS
from helpers import contents


@pytest.mark.parametrize("kind", STREAMS)
@pytest.mark.parametrize("drift", DRIFTS)
def test_streams_are_seeded_and_valid(tmp_path, kind, drift):
    first, again, other = (
        driftcup.generate(kind, tmp_path / str(n), rows=600, batches=3, seed=seed, drift=drift)
        for n, seed in enumerate([1, 1, 2])
    )
    assert contents(first) == contents(again) != contents(other)
    assert [len(y) for _, y in load(first)] == [200] * 3
    points = json.loads((first / f"{kind}_drift.json").read_text())["points"]
    assert [point["row"] for point in points] == ([] if drift == "none" else [150, 300, 450])


def follows_the_second_rule(folder):
    X, y = zip(*load(folder))
    rule = np.concatenate([(x["colour"] == "green") | (x["shape"] == "circle") for x in X])
    return rule == np.concatenate(y)


def test_the_stored_points_are_where_the_concept_changes(tmp_path):
    folder = driftcup.generate(
        "stagger-inverted", tmp_path, rows=900, batches=3, drift_at=[310, 700]
    )
    assert list(np.flatnonzero(np.diff(follows_the_second_rule(folder))) + 1) == [310, 700]
    first, _ = json.loads((folder / "stagger-inverted_drift.json").read_text())["points"]
    assert first == {"row": 310, "batch": 1, "row_in_batch": 10}


def test_a_recurring_concept_returns_and_a_gradual_one_fades(tmp_path):
    recurring = driftcup.generate("stagger", tmp_path, rows=2000, drift="recurring")
    assert list(follows_the_second_rule(recurring).reshape(4, -1).all(axis=1)) == [0, 1, 0, 1]
    gradual = driftcup.generate(
        "stagger-inverted", tmp_path, rows=4000, drift="gradual", drift_at=[2000]
    )
    shares = follows_the_second_rule(gradual).reshape(8, -1).mean(axis=1)
    assert shares[2] == 1 > shares[3] > 0.6 > 0.4 > shares[4] > 0 == shares[5]


def test_the_click_log_has_every_kind_rare_positives_and_new_ids(tmp_path):
    folder = driftcup.generate("clicks", tmp_path, rows=10_000)
    (first, y), *_, (last, _) = load(folder)
    assert len(set((folder / "clicks_feat.type").read_text().split())) == 4
    assert 0.01 < y.mean() < 0.15
    assert not set(last["ad"]) & set(first["ad"])


def test_nothing_is_overwritten_unasked(tmp_path):
    driftcup.generate("sea", tmp_path, rows=100)
    with pytest.raises(driftcup.UsageError, match="--force"):
        driftcup.generate("sea", tmp_path, rows=100)
    folder = driftcup.generate("sea", tmp_path, rows=100, batches=2, force=True)
    assert len(load(folder)) == 2
    (folder / "thesis.tex").touch()
    with pytest.raises(driftcup.UsageError, match="thesis"):
        driftcup.generate("sea", tmp_path, rows=100, force=True)
