"""The sample submission, with the real auto-sklearn in its own environment."""

import re
import shutil
import sys

import numpy as np
import pytest

import driftcup
from driftcup_ingestion.data.header import KINDS
from helpers import SAMPLE, log_of, write_batches


@pytest.fixture(scope="module")
def drifting(tmp_path_factory):
    """STAGGER whose second concept starts early in the first of three test batches."""
    root = tmp_path_factory.mktemp("drifting")
    return driftcup.generate("stagger", root, rows=2400, batches=4, drift_at=[700])


def run(data, out, time_budget=150, **params):
    params = {"trials": 4, **params}
    return driftcup.run(
        SAMPLE, data, out, quiet=True, cores=1, time_budget=time_budget, params=params
    )


def events(result, kind):
    return [event for event in result.record.datasets[0].events if event.kind == kind]


def weights(event):
    return {
        name: float(weight)
        for name, weight in re.findall(r"(s\d+\.\d+):\w+ ([\d.]+)", event.message)
    }


def test_add_new_gives_weight_to_new_models_and_beats_base(drifting, tmp_path):
    base = run(drifting, tmp_path / "base", strategy="base")
    add_new = run(drifting, tmp_path / "add-new", strategy="add-new")
    assert base.ok
    assert add_new.ok
    assert "auto-sklearn" in base.record.versions["submission"]
    assert next((event.batch, 100 < event.row < 200) for event in events(base, "alarm")) == (
        1,
        True,
    )
    assert not events(base, "adapted")
    chosen = weights(events(add_new, "adapted")[0])
    assert sum(weight for name, weight in chosen.items() if name.startswith("s2.")) > 0.5
    assert add_new.scores["stagger"] > base.scores["stagger"] + 0.1


@pytest.mark.parametrize(
    ("strategy", "search"), [("replacement", "s2"), ("wu-all", "s1"), ("wu-latest", "s1")]
)
def test_a_strategy_draws_on_the_right_pool(drifting, tmp_path, strategy, search):
    result = run(drifting, tmp_path, strategy=strategy)
    assert result.ok
    chosen = weights(events(result, "adapted")[0])
    assert {name.partition(".")[0] for name in chosen} == {search}
    assert sum(chosen.values()) == pytest.approx(1, abs=0.03)
    assert "[alarm] batch 1, row" in log_of(result, "stagger")


def test_adaptive_is_the_default_and_refits_auto_sklearns_pipelines(drifting, tmp_path):
    result = run(drifting, tmp_path)
    assert result.ok
    assert events(result, "adapted")[0].row == pytest.approx(100, abs=10)
    assert [batch.score for batch in result.details.datasets[0].batches][1:] == [1, 1]
    # They could earn weight under the second concept only by having been fitted again.
    assert weights(events(result, "ensemble")[-1])


def awkward_data(root):
    """One class at first, then two, then a third; with gaps and new categories throughout."""
    rng, batches = np.random.default_rng(0), []
    for number, n_classes in enumerate([1, 2, 3, 1, 3, 3]):
        y = rng.integers(0, n_classes, 240)
        rows = [
            [
                number * 240 + row,
                label + rng.normal(0, 0.2),
                f"c{number}{row % 3}",
                f"{label},{row % 5}",
            ]
            for row, label in enumerate(y)
        ]
        text = "".join(
            " ".join("NaN" if rng.random() < 0.1 else str(v) for v in row) + "\n" for row in rows
        )
        batches.append((text, y))
    task = {"task": "multiclass.classification", "label_num": 4, "metric": "acc_metric"}
    return write_batches(root, "awkward", KINDS, batches[:1], batches[1:], **task)


def test_awkward_data_and_a_search_that_finds_nothing_are_survived(tmp_path):
    result = run(awkward_data(tmp_path), tmp_path / "out", strategy="replacement", trials=2)
    assert result.ok
    assert "cannot search: its rows hold one label only" in events(result, "warning")[0].message
    assert result.details.datasets[0].batches[-1].score > 0.85


def test_the_shortest_budget_is_kept_with_an_alarm_in_every_batch(tmp_path):
    flips = range(500, 12_000, 500)
    data = driftcup.generate("stagger-inverted", tmp_path, rows=12_000, batches=12, drift_at=flips)
    result = run(data, tmp_path / "out", time_budget=45, strategy="add-new", trials=1000)
    assert result.ok
    assert events(result, "postponed")


def test_auto_sklearn_searches_without_a_network(drifting, tmp_path):
    params = {"strategy": "base", "trials": 3}
    result = driftcup.run(SAMPLE, drifting, tmp_path, quiet=True, params=params)
    assert result.ok
    assert "3 trials succeeded" in next(tmp_path.glob("predictions/logs/*")).read_text()


def test_without_auto_sklearn_it_fails_only_if_that_was_asked_for_by_name(
    drifting, tmp_path, capsys
):
    assert driftcup.run(SAMPLE, drifting, tmp_path, python=sys.executable, time_budget=20).ok
    assert "note: auto-sklearn is not available" in capsys.readouterr().out
    named = {"search": "auto-sklearn"}
    result = driftcup.run(SAMPLE, drifting, tmp_path, python=sys.executable, params=named)
    (record,) = result.record.datasets
    assert record.status == "import_error"
    assert "auto-sklearn is not available here" in record.detail


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"strategy": "wu"}, "use one of adaptive, base"),
        ({"stratgy": "base"}, "use one of strategy"),
    ],
)
def test_a_mistyped_setting_is_answered_with_the_valid_ones(drifting, tmp_path, params, words):
    result = driftcup.run(
        SAMPLE, drifting, tmp_path, quiet=True, python=sys.executable, params=params
    )
    (record,) = result.record.datasets
    assert words in record.detail
    assert not record.traceback


@pytest.mark.parametrize("strategy", ["adaptive", "replacement"])
def test_auto_sklearn_searches_for_regressors_under_late_labels(tmp_path, strategy):
    how = {"rows": 3000, "batches": 5, "drift_at": [700], "label_delay": 1}
    result = run(driftcup.generate("friedman", tmp_path, **how), tmp_path / "o", strategy=strategy)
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
