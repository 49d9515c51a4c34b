"""The search by auto-sklearn, in its own environment."""

import re
import shutil

import pytest
from learner_helpers import events, run, weights

import driftcup
from helpers import SAMPLE, log_of


def test_adaptive_is_the_default_and_refits_auto_sklearns_pipelines(drifting, tmp_path):
    result = run(drifting, tmp_path)
    assert result.ok
    assert events(result, "adapted")[0].row == pytest.approx(100, abs=10)
    assert [batch.score for batch in result.details.datasets[0].batches][1:] == [1, 1]
    # They could earn weight under the second concept only by having been fitted again.
    assert weights(events(result, "ensemble")[-1])


@pytest.mark.parametrize("strategy", ["adaptive", "replacement"])
def test_auto_sklearn_searches_for_regressors_under_late_labels(tmp_path, strategy):
    how = {"rows": 3000, "batches": 5, "drift_at": [700], "label_delay": 1}
    result = run(
        driftcup.generate("friedman", tmp_path, **how), tmp_path / "o", strategy=strategy, trials=2
    )
    assert result.ok
    assert not events(result, "warning")
    assert events(result, "alarm")[0].batch == 2
    assert re.search(r"search 1: [1-9]\d* trials succeeded", log_of(result, "friedman"))
    first, *_, last = (batch.score for batch in result.details.datasets[0].batches)
    assert last > max(first, 0) + 0.2


@pytest.mark.parametrize(("budget", "lost", "searches"), [(60, 25, 1), (60, 45, 0), (30, 0, 0)])
def test_it_searches_after_a_slow_start_or_says_why_not(
    drifting, tmp_path, capsys, budget, lost, searches
):
    folder = shutil.copytree(SAMPLE, tmp_path / "slow")
    (folder / "model.py").rename(folder / "sample.py")
    (folder / "model.py").write_text(
        "import sample\n"
        "def Model(info):\n"
        f"    info.time_left = lambda left=info.time_left: min(left(), {budget - lost})\n"
        "    return sample.Model(info)\n"
    )
    result = driftcup.run(
        folder, drifting, tmp_path / "o", time_budget=budget, params={"trials": 2}
    )
    assert result.ok
    assert log_of(result, "stagger").count("search 1: ") == searches
    for text in (capsys.readouterr().out, result._repr_html_()):
        assert ("auto-sklearn is not used" in text) != searches
