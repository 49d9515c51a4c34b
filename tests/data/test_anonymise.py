"""``--anonymise`` leaves no category's text, and only the key file leads back to it."""

import json

import numpy as np
import pandas as pd
import pytest

import driftcup

BY_CLIENT = """
import pandas as pd
WORST = 0
def score(y, predictions, rows):
    right = pd.Series(predictions.argmax(axis=1) == y)
    return right.groupby([rows["client"], rows["agent"]]).mean().mean()
"""


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    columns = {name: rng.integers(0, 20, 400) for name in ("client", "agent", "y")}
    return pd.DataFrame({k: [f"secret {k} {n}" for n in v] for k, v in columns.items()})


def prepare(table, out, **options):
    folder = driftcup.prepare(table, "y", out, anonymise=True, batches=2, quiet=True, **options)
    return folder, json.loads((out / "table_key.json").read_text())


def test_score_columns_get_aliases_too_and_score_the_same(table, tmp_path, play):
    (tmp_path / "m.py").write_text(BY_CLIENT)
    how = {"metric": tmp_path / "m.py", "score_columns": ["client", "agent"], "drop": ["agent"]}
    folder, key = prepare(table, tmp_path / "hidden", **how)
    assert not [path for path in folder.iterdir() if "secret" in path.read_text()]
    rows = json.loads((folder / "table_test1.rows").read_text())
    for name, aliases in rows.items():
        names = key["score_columns"][name]["categories"]
        assert [names[alias] for alias in aliases] == table[name][200:].tolist()
    assert rows["client"] == driftcup.load(folder)[1][0]["x1"].tolist()
    plain = driftcup.prepare(table, "y", tmp_path / "plain", batches=2, quiet=True, **how)
    answer = "return np.arange(len(X)) % 20"
    assert play(on=folder, predict=answer).scores == pytest.approx(
        play(on=plain, predict=answer).scores
    )


def test_a_metric_that_needs_the_text_is_refused(table, tmp_path):
    code = "WORST = 0\nscore = lambda y, p, rows: (rows['client'] == 'secret client 3').mean()"
    (tmp_path / "m.py").write_text(code)
    with pytest.raises(driftcup.UsageError, match="gives another score on test batch 1 once"):
        prepare(table, tmp_path / "data", metric=tmp_path / "m.py", score_columns=["client"])
    assert not (tmp_path / "data").exists()


def test_aliases_rest_on_the_key_files_secret(table, tmp_path):
    (folder, key), (_, other) = (prepare(table, tmp_path / name) for name in "ab")
    assert key["columns"] != other["columns"]
    assert key["classes"] != other["classes"]
    labels = np.concatenate([y for _, y in driftcup.load(folder)])
    assert [key["classes"][str(label)] for label in labels] == table["y"].tolist()
    assert not [path for path in folder.iterdir() if key["secret"] in path.read_text()]
    assert (tmp_path / "a/table_key.json").stat().st_mode & 0o077 == 0
    assert prepare(table, tmp_path / "a", force=True)[1] == key
