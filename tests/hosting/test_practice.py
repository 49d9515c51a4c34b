"""The data in a competition's starting kit."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import driftcup
from driftcup_ingestion.data.dataset import find_datasets
from helpers import write_submission
from workers import unzip

NAMES_COLUMNS = """
assert list(X.columns) == ["day", "shop name", "price", "tags"]
return X["price"].fillna(0) + X["shop name"].cat.codes
"""
PROFIT = """
WORST = -1e6
def score(y, predictions, rows):
    return float((y * rows["margin"])[predictions > predictions.mean()].sum())
"""


def table(labels):
    rng, rows = np.random.default_rng(0), len(labels)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows), "h")
    columns = {
        "day": day,
        "shop name": rng.choice(["SECRET east", "SECRET west"], rows),
        "price": np.where(rng.random(rows) < 0.1, np.nan, rng.gamma(9, 101, rows).round(3)),
        "tags": rng.choice(["SECRET,a", "b"], rows),
    }
    known = day + pd.to_timedelta(rng.integers(0, 150, rows), "h")
    return pd.DataFrame(columns).assign(sold=labels, known=known, margin=rng.random(rows))


def kit_for(tmp_path, labels, drop=("known", "margin"), **options):
    roles = {"target": "sold", "time": "day", "kinds": {"tags": "multi-value"}, "drop": drop}
    data = driftcup.prepare(table(labels), out=tmp_path / "data", name="shop", **roles, **options)
    bundle = unzip(driftcup.bundle(data, tmp_path / "b.zip"), tmp_path / "bundle")
    return data, unzip(bundle / "starting_kit.zip", tmp_path / "kit")


COINS = np.random.default_rng(1).integers(0, 2, 1000)
CASES = {
    "prompt": (COINS, {}),
    "late amounts": (np.arange(1000) % 97 * 1.5, {"metric": "mae", "label_delay": 4}),
    "row by row": (COINS, {"label_time": "known", "drop": ["margin"], "train_batches": 3}),
    "own metric": (COINS, {"metric": "profit.py", "score_columns": ["margin"]}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_model_that_names_a_column_runs_in_the_default_kit(tmp_path, monkeypatch, case):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "profit.py").write_text(PROFIT)
    labels, options = CASES[case]
    data, kit = kit_for(tmp_path, labels, **options)
    (real,), (practice,) = find_datasets(data), find_datasets(kit / "sample_data/shop")
    for fact in ("feature_names", "feature_types", "metric", "label_delay", "task", "time_budget"):
        assert getattr(practice, fact) == getattr(real, fact)
    made_up = "".join(path.read_text() for path in practice.folder.iterdir())
    assert "SECRET" not in made_up
    assert len(set(made_up.split()) & {*map(str, table(labels)["price"].dropna())}) < 20
    monkeypatch.chdir(kit)
    model = write_submission(tmp_path / "model", predict=NAMES_COLUMNS)
    result = driftcup.run(model, out=tmp_path / "out", quiet=True)
    assert (result.ok, list(result.scores)) == (True, ["shop"])
    assert driftcup.check(model, quiet=True).ok


def test_there_is_something_to_learn_in_it_and_the_pages_name_the_task(tmp_path):
    _, kit = kit_for(tmp_path, np.array(["low", "mid", "high"])[np.arange(1000) % 3])
    practice = kit / "sample_data/shop"
    assert (
        driftcup.run(kit / "baselines/refit_all", practice, tmp_path / "out").scores["shop"] > 0.5
    )
    pages = {path.stem: path.read_text() for path in tmp_path.glob("bundle/pages/*")}
    assert "accuracy, higher is better" in pages["evaluation"]
    assert "**sold**, one of 3 classes: 0 = high" in pages["overview"]
    assert "Its rows are made up" in pages["data"]


def test_an_anonymised_target_is_not_named(tmp_path):
    data, _ = kit_for(tmp_path, COINS, anonymise=True)
    assert not any("sold" in path.read_text() for path in data.iterdir())


def test_in_the_kit_pack_and_check_take_the_competitions_image(tmp_path, monkeypatch):
    (tmp_path / "b.settings.yaml").write_text("docker_image: py39")
    monkeypatch.chdir(kit_for(tmp_path, COINS)[1])
    newer = write_submission(tmp_path / "newer", "match 1:\n    case _: pass")
    assert "syntax" in [finding.rule for finding in driftcup.check(newer, quiet=True).findings]
    model = write_submission(tmp_path / "model", files={"requirements.txt": "toolz"})
    packed = unzip(driftcup.pack(model, with_packages=True), tmp_path / "packed")
    assert "py39" in (packed / "driftcup_wheels/wheels.json").read_text()


def test_ordered_categories_reach_a_hosted_model_but_not_the_kit(tmp_path):
    bands = ["poor", "middling", "rich"]
    frame = pd.DataFrame(
        {"band": pd.Categorical(bands * 40, bands, ordered=True), "y": [0, 1] * 60}
    )
    data = driftcup.prepare(frame, "y", tmp_path / "data", batches=3, quiet=True)
    with zipfile.ZipFile(driftcup.bundle(data, tmp_path / "b.zip", quiet=True)) as bundle:
        hosted = zipfile.ZipFile(bundle.open("feedback_input_data.zip"))
        assert json.loads(hosted.read("table/table_order.json"))["columns"] == {"band": bands}
        zipfile.ZipFile(bundle.open("starting_kit.zip")).extractall(tmp_path / "kit")
    practice = driftcup.load(tmp_path / "kit/sample_data/table")[0][0]["band"].cat
    assert (list(practice.categories), practice.ordered) == (["value0", "value1", "value2"], True)
