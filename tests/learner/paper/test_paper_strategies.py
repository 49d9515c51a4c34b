"""The paper's strategies. `run` uses the real auto-sklearn, in its own environment."""

import numpy as np
import pytest
from learner_helpers import KINDS, events, run, weights

import driftcup
from helpers import log_of, write_batches
from model import Model


@pytest.fixture(scope="module")
def base(drifting, tmp_path_factory):
    return run(drifting, tmp_path_factory.mktemp("base"), strategy="base", trials=3)


def test_auto_sklearn_searches_without_a_network(base):
    assert base.ok
    assert "auto-sklearn" in base.record.versions.submission
    assert "3 trials succeeded" in log_of(base, "stagger")


def test_base_raises_an_alarm_and_does_not_adapt(base):
    alarm = events(base, "alarm")[0]
    assert alarm.batch == 1
    assert 100 < alarm.row < 200
    assert "[alarm] batch 1, row" in log_of(base, "stagger")
    assert not events(base, "adapted")


def test_add_new_gives_weight_to_new_models_and_beats_base(base, drifting, tmp_path):
    add_new = run(drifting, tmp_path, strategy="add-new", trials=3)
    assert add_new.ok
    chosen = weights(events(add_new, "adapted")[0])
    assert sum(weight for name, weight in chosen.items() if name.startswith("s2.")) > 0.5
    assert add_new.scores["stagger"] > base.scores["stagger"] + 0.1


@pytest.mark.parametrize(
    ("strategy", "search"), [("replacement", "s2"), ("wu-all", "s1"), ("wu-latest", "s1")]
)
def test_a_strategy_draws_on_the_right_pool(drifting, strategy, search):
    params = {"strategy": strategy, "search": "portfolio"}
    result = driftcup.evaluate(Model, drifting, params=params, time_budget=3000, cores=1)
    chosen = weights(next(event for event in result.record.events if event.kind == "adapted"))
    assert {name.partition(".")[0] for name in chosen} == {search}
    assert sum(chosen.values()) == pytest.approx(1, abs=0.03)


def awkward_data(root):
    """One class, then two, then three; with missing values and new categories throughout."""
    rng = np.random.default_rng(0)
    batches = []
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
    result = run(data, tmp_path / "out", time_budget=30, strategy="add-new", trials=1000)
    assert result.ok
    assert events(result, "postponed")
