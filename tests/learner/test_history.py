"""The rows that are kept, and those that are held out."""

import numpy as np
from learner_helpers import build, follow, small_ensemble

import driftcup
from driftcup_learner import history


def test_more_rows_are_held_out_where_labels_come_in_runs():
    held_out = []
    for run in (1, 40, 3000):
        model, _ = build(["Numerical"], 1)
        for y in np.split(np.arange(3000) // run % 2, 10):
            model.history.add(np.zeros((300, 1)), y)
        held_out.append(model.history.rows_to_hold_out())
    assert held_out == [100, 20 * 40 + 1, 1000]


@small_ensemble
def test_memory_is_bounded_however_long_the_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MAX_CELLS", 3000)
    model, scores, _ = follow(
        driftcup.generate("stagger", tmp_path, rows=3600, batches=6, drift_at=[1900])
    )
    assert (model.history.seen, len(model.history.rows)) == (3000, 1000)
    assert scores[-1] == 1
